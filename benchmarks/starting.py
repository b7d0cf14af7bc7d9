"""From a new Python process to a window, and to its first completion."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import Result

_STARTS = 5
_PEER = "import torch, open3d; print(flush=True)"
_OURS = """
from benchmarks.driving import open_window, wait_until
with open_window("samples") as window:
    session = window.workspace.session
    wait_until(lambda: session.sample)
    print(flush=True)
    wait_until(lambda: session.result)
    print(flush=True)
"""


def measure(data: str) -> Iterator[Result]:
    with TemporaryDirectory() as kernels:
        os.environ["NUMBA_CACHE_DIR"] = kernels
        _, compiling = _milestones(_OURS)
        times = [_milestones(_PEER) + _milestones(_OURS) for _ in range(_STARTS)]
    importing, usable, completed = map(median, zip(*times, strict=True))
    peer = "importing torch and open3d"
    yield Result("start to a window with a shape in it", peer, usable, importing, at_most=0.5)
    yield Result("start to the first completion", peer, completed, importing, at_most=1.5)
    yield Result("the same, the first time after installing", peer, compiling, importing)


def _milestones(program: str) -> list[float]:
    """The milliseconds until each line that it prints."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        times = [1000 * (time.perf_counter() - started) for _ in process.stdout or ()]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, program)
    return times
