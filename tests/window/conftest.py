import multiprocessing
import os
import shutil
import subprocess

import pytest
from PySide6.QtCore import QSettings

from tests.window.driver import Driver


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
        command = ["Xvfb", "-displayfd", str(theirs), "-terminate", "-screen", "0", "1280x720x24"]
        subprocess.Popen(
            command, pass_fds=[theirs], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        os.close(theirs)
        with os.fdopen(ours) as announcement:
            patch.setenv("DISPLAY", f":{int(announcement.readline())}")
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        patch.setenv("QT_SCREEN_SCALE_FACTORS", "1")
        yield ["tests"]


@pytest.fixture
def launch(qtbot, tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    drivers = []

    def launch(*args, **options):
        settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
        settings.setValue("train/parent", str(tmp_path / "runs"))
        drivers.append(Driver(qtbot, settings, *args, **options))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.workspace.scan.saved_edits = driver.workspace.scan.setup.edits
        driver.window.close()
    assert not multiprocessing.active_children()
