"""The tour for a first start, and the manual."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QDialog, QFrame, QListWidget, QPushButton, QTextBrowser, QWidget

from workbench.state.library import Settings
from workbench.tabs.controls import column, new_label, row

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the docs inside the package; a checkout has them beside.
_DOCS = _PACKAGE / "docs" if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent / "docs"
_PAGES = (
    "user-guide",
    "scans",
    "surfaces",
    "formats",
    "comparing",
    "training",
    "benchmarks",
    "data",
    "models",
    "results",
    "speed",
    "library",
    "conventions",
)
_PICTURE_WIDTH = 760
_STEPS = (
    "What the model is given is blue, or in its own colours, and the warm colours are added. "
    "Drag to orbit, and see how the hidden side is filled.",
    "On a data set's shape, a click with Cut takes a piece away, and the ring drags it. "
    "Depth and Lidar, on the right, scan the shape from where you look.",
    "Model, on the left, draws the network: click a stage to see it. "
    "Click a new point to see which input points decided it. F7 compares models.",
    "Drop a scan of your own on the window, or press Ctrl+O. It is completed at once, "
    "and Surface, on the left, saves it as a closed mesh. F1 opens the manual.",
)


class Tour(QFrame):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setProperty("role", "tour")
        self._settings, self._step, self.text = settings, 0, new_label(wrap=True)
        self.next, skip = QPushButton("Next"), QPushButton("Close")
        self.next.clicked.connect(lambda: self.go_to(self._step + 1))
        skip.clicked.connect(lambda: self.go_to(len(_STEPS)))
        line = row(self.text, self.next, skip, spacing=8)
        line.setStretch(0, 1)
        column(self, line, margin=8)
        self.go_to(len(_STEPS) if settings.value("help/toured", False, type=bool) else 0)

    def go_to(self, step: int) -> None:
        self._step = step
        self._settings.setValue("help/toured", step >= len(_STEPS))
        self.next.setVisible(step + 1 < len(_STEPS))
        self.setHidden(step >= len(_STEPS))
        if step < len(_STEPS):
            self.text.setText(f"{step + 1} of {len(_STEPS)}.  {_STEPS[step]}")


class Manual(QDialog):
    def __init__(self, parent: QWidget, page: str = _PAGES[0]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.page, self.contents = _Page(openLinks=False), QListWidget()
        self.contents.setFixedWidth(230)
        files = [_DOCS / f"{name}.md" for name in _PAGES]
        titles = (file.read_text(encoding="utf-8").partition("\n")[0] for file in files)
        self.contents.addItems([title.lstrip("# ") for title in titles])
        self.contents.currentRowChanged.connect(
            lambda n: self._follow(QUrl.fromLocalFile(files[n]))
        )
        self.page.anchorClicked.connect(self._follow)
        self.contents.setCurrentRow(_PAGES.index(page))
        column(self, row(self.contents, self.page, spacing=8), margin=8)
        self.resize(self.screen().availableSize().boundedTo(QSize(1060, 800)))

    def _follow(self, link: QUrl) -> None:
        url = self.page.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
        elif url.path().endswith(".md") and Path(url.toLocalFile()).is_file():
            self.page.setSource(url)
            # Qt gives Markdown's headings no anchors.
            document, anchor = self.page.document(), url.fragment()
            blocks = map(document.findBlockByNumber, range(document.blockCount()))
            headings = (each for each in blocks if each.blockFormat().headingLevel())
            if block := next((each for each in headings if _anchor(each.text()) == anchor), None):
                top = document.documentLayout().blockBoundingRect(block).top()
                self.page.verticalScrollBar().setValue(round(top))


def _anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        path = self.source().resolved(QUrl(name)).toLocalFile()
        if path.endswith(".png"):
            smooth = Qt.TransformationMode.SmoothTransformation
            return QImage(path).scaledToWidth(_PICTURE_WIDTH, smooth)
        if path.endswith(".md"):  # Qt draws code in a heading as small as the body
            text = Path(path).read_text(encoding="utf-8")
            return re.sub(r"(?m)^##+ .*", lambda heading: heading[0].replace("`", ""), text)
        return super().loadResource(kind, name)
