"""`pfnet-workbench`.

Every worker process imports this module as it starts, so Qt is imported only inside functions.
"""

import argparse
import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pfnet_core.errors import PFNetError, explain
from pfnet_core.models import DEFAULT_MODEL, SCAN_MODEL
from workbench.processes.child import collect_garbage_seldom

if TYPE_CHECKING:
    from PySide6.QtCore import QSettings

    from workbench.window import MainWindow

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def main() -> int:
    parser = argparse.ArgumentParser("pfnet-workbench", description="See point clouds completed.")
    add = parser.add_argument
    add(
        "path",
        nargs="?",
        help='a scan, a scene, a run, a data set or "samples" (default: the last data set)',
    )
    add(
        "--model",
        help="a name, weights file or run folder "
        f"(default: {SCAN_MODEL} for a scan, and {DEFAULT_MODEL} for a data set's shapes)",
    )
    add("--device", default="auto", help="cpu, cuda, cuda:1, mps or auto")
    add(
        "--render", type=Path, metavar="OUT.png", help="draw the scene to this file, with no window"
    )
    add("--size", type=int, nargs=2, default=(1600, 1200), metavar=("W", "H"), help="for --render")
    add("--transparent", action="store_true", help="for --render: no white ground")
    add("--overwrite", action="store_true", help="for --render: replace a file that exists")
    options = parser.parse_args()
    if not find_spec("open3d"):
        sys.exit("The window needs Open3D, which has no build for this system. `pfnet` works.")
    if options.render and not options.path:
        parser.error("--render needs a scene to draw")
    if options.render and options.render.exists() and not options.overwrite:
        sys.exit(f"pfnet-workbench: {options.render} exists: give --overwrite to replace it.")
    return _render(options) if options.render else _show_window(options)


def _render(options: argparse.Namespace) -> int:
    from workbench.figures.export import Figure, Kind, write_figure
    from workbench.figures.plate import write_plate
    from workbench.state.saved import read_scene

    try:
        scene, changes = read_scene(Path(options.path))
        for change in changes:
            print(change, file=sys.stderr)
        width, height = options.size
        figure = Figure(Kind.PICTURE, width, height, options.transparent)
        if scene.plate and scene.plate.rows:
            write_plate(scene.plate, figure, options.render, options.device)
        else:
            write_figure(scene, figure, options.render, options.device)
    except (PFNetError, OSError) as error:
        sys.exit(f"pfnet-workbench: {explain(error)}")
    return 0


def _show_window(options: argparse.Namespace) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        sys.exit("There is no display to open the window on: run this from a desktop, or ssh -X.")

    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would otherwise swallow Ctrl+C
    application = QApplication(sys.argv[:1])
    settings = QSettings("pfnet-workbench", "pfnet-workbench")
    window = new_window(settings, options.path, options.model, options.device)
    window.show()
    return application.exec()


def new_window(
    settings: "QSettings", path: str | None, model: str | None = None, device: str = "auto"
) -> "MainWindow":
    collect_garbage_seldom()
    from workbench.state.workspace import Workspace
    from workbench.viewer.delivery import deliver_replies_in_qt

    deliver_replies_in_qt()
    workspace = Workspace(settings, model, device)  # its processes start as the widgets load
    from workbench.window import MainWindow

    window = MainWindow(workspace, settings)
    window.files.open(path)
    return window
