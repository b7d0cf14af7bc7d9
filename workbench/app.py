"""`pfnet-workbench`.

Every worker process imports this module as it starts, so Qt is imported only inside `main`.
"""

import argparse
import os
import signal
import sys

from pfnet_core.models import DEFAULT_MODEL

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def main() -> int:
    parser = argparse.ArgumentParser("pfnet-workbench", description="See point clouds completed.")
    parser.add_argument(
        "path", nargs="?", help='ShapeNet-Part\'s folder or zip, or "samples" (default: the last)'
    )
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a name, weights file or run folder")
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, mps or auto")
    options = parser.parse_args()
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        sys.exit("There is no display to open the window on: run this from a desktop, or ssh -X.")

    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from workbench.state.workspace import Workspace
    from workbench.window import MainWindow

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would otherwise swallow Ctrl+C
    application = QApplication(sys.argv[:1])
    settings = QSettings("pfnet-workbench", "pfnet-workbench")
    workspace = Workspace(settings, options.model, options.device)
    window = MainWindow(workspace, settings)
    workspace.library.open(options.path)
    window.show()
    return application.exec()
