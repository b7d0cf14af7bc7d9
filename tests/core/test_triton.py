"""The CUDA kernels, as far as they can be checked with no GPU."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("triton"), reason="needs Triton")
@pytest.mark.parametrize("check", ["interpret", "build"])
def test_the_kernels_agree_with_the_cpus_and_build_for_an_h100(check, tmp_path):
    settings = {"TRITON_INTERPRET": str(int(check == "interpret")), "TRITON_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "tests.triton_check", check]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
