import multiprocessing
import os
import shutil
import subprocess
import time

import pytest
from PySide6.QtCore import QSettings

from pfnet_core.models import loading
from pfnet_core.pipeline.objects import bundled_model
from tests.window import stubs
from tests.window.driver import Driver
from workbench.processes import worker
from workbench.state.jobs import completing
from workbench.state.workspace import Workspace
from workbench.viewer import viewport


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


@pytest.fixture(autouse=True)
def told(monkeypatch):
    """Every bundled model is a stub, so that no test here depends on their weights."""
    load, told = stubs.stub_loader(loading.load_any)
    monkeypatch.setattr(loading, "load_any", load)
    caches = completing.ready_model, completing._proposal, completing._found_pose
    caches += completing._completed, bundled_model
    for cached in caches:
        cached.cache_clear()
    yield told
    for cached in caches:
        cached.cache_clear()


@pytest.fixture
def settings(tmp_path):
    settings = QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat)
    settings.setValue("train/parent", str(tmp_path / "runs"))
    settings.setValue("view/animate", False)
    settings.setValue("help/toured", True)
    return settings


@pytest.fixture
def workspace(settings, monkeypatch):
    """The state alone, with no application. `settle` runs it until nothing is left to do."""
    monkeypatch.setattr(worker, "_Child", stubs.ThreadChild)
    workspace, failures = Workspace(settings, None, "cpu"), []
    workspace.failed.connect(lambda reason: failures.append(reason))

    def settle():
        deadline = time.monotonic() + 90
        while Driver.is_busy(workspace):
            assert time.monotonic() < deadline
            time.sleep(0.002)
            worker.mailbox.deliver()
        return workspace.session.result

    workspace.settle, workspace.failures = settle, failures
    yield workspace
    workspace.shut_down()


@pytest.fixture
def launch(qtbot, settings, monkeypatch):
    """Opens the window. With `real`, it has its processes and Open3D, which know no stubs."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    drivers = []

    def launch(*args, real=False, **options):
        if not real:
            monkeypatch.setattr(worker, "_Child", stubs.ThreadChild)
            monkeypatch.setattr(viewport, "_REST_MS", 0)
        drivers.append(Driver(qtbot, settings, *args, opengl=real, **options))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.session.saved_edits = driver.session.file_edits
        driver.window.close()
        driver.window.deleteLater()
    assert not multiprocessing.active_children()
