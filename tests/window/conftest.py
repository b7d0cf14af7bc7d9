import os
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def qapp_args():
    """Starts a private X server for pytest-qt's application, so no test clicks on a desktop."""
    with pytest.MonkeyPatch.context() as patch:
        if not shutil.which("Xvfb"):
            patch.setenv("QT_QPA_PLATFORM", "offscreen")
            yield ["tests"]
            return
        ours, theirs = os.pipe()
        # It ends by itself when the application disconnects. Ending it sooner would abort Qt.
        command = ["Xvfb", "-displayfd", str(theirs), "-terminate", "-screen", "0", "1280x800x24"]
        subprocess.Popen(
            command, pass_fds=[theirs], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        os.close(theirs)
        with os.fdopen(ours) as announcement:
            patch.setenv("DISPLAY", f":{int(announcement.readline())}")
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        patch.setenv("QT_SCREEN_SCALE_FACTORS", "1")
        yield ["tests"]
