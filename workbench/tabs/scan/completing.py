"""The scan tab's right side: completing, judging and saving."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from pfnet_core import Cloud, write_cloud
from pfnet_core.formats import WRITABLE
from pfnet_core.models import SCAN_MODEL
from pfnet_core.models.completion import MAX_GENERATED, USUAL_COUNT
from pfnet_core.taxonomy import CATEGORIES
from workbench.state.scan.setup import Answer
from workbench.state.workspace import Workspace
from workbench.tabs.candidates import CandidateRow
from workbench.tabs.controls import column, new_action, new_button, new_choice, new_label, row
from workbench.tabs.count_box import CountBox
from workbench.tabs.dialogs import ask_where_to_save, ask_which
from workbench.tabs.model_box import ModelBox
from workbench.tabs.scan.confidence import ConfidenceBox
from workbench.tabs.scan.preparing import choice_box, tool_action
from workbench.tabs.scan.view import ScanView, Tool


class CompletePanel(QWidget):
    def __init__(self, workspace: Workspace, view: ScanView) -> None:
        super().__init__()
        self._session = session = workspace.scan
        self._explorer = workspace.explorer
        self._models, self._count = ModelBox(), CountBox(most=MAX_GENERATED)
        self._models.chosen.connect(lambda model: session.choose(model=model))
        self._count.changed.connect(lambda count: session.choose(count=count or USUAL_COUNT))
        self._categories = new_choice("Decides the part labels and the guide shape")
        self._categories.addItem("Any category", None)
        for category in CATEGORIES:
            self._categories.addItem(category.name, category.name)
        self._categories.activated.connect(
            lambda: session.choose(category=self._categories.currentData())
        )

        mark = tool_action(view, Tool.MARK, "Mark one hole to fill", "M", "crosshairs")
        find = new_action(
            self,
            "Find what is missing, with no hole marked",
            "H",
            partial(session.change, hole="find", testing=False),
            icon="magnify",
        )
        self.accept = new_action(self, "Accept the completion", "A", session.accept, icon="check")
        test = tool_action(view, Tool.TEST, "Test here", "E", "flask-outline")
        seen, show_seen = choice_box(session, "shows_seen", "What the network sees", "N")
        self.confidence = ConfidenceBox(session)
        self.menu_groups = [[mark, find, self.accept], [test, show_seen, self.confidence.action]]
        self.remark, self.category = new_label(role="remark", wrap=True), new_label(wrap=True)
        self._candidates = CandidateRow(lambda hole: session.change(hole=hole))
        self.result, self.verdict = new_label(wrap=True), new_label(wrap=True)
        column(
            self,
            new_label("3 · COMPLETE", "heading"),
            self.remark,
            self._models,
            self._categories,
            self.category,
            self._count,
            row(new_button(mark, "Mark a hole"), new_button(find, "Find missing")),
            self._candidates,
            self.confidence,
            self.result,
            seen,
            new_button(self.accept, "Accept the new points"),
            new_label("4 · JUDGE", "heading"),
            new_button(test, "Test here"),
            self.verdict,
        ).insertSpacing(12, 12)
        session.changed.connect(self._refresh)
        self._explorer.model_changed.connect(self._refresh)

    def _refresh(self) -> None:
        choices, answer = self._session.choices, self._session.answer
        self._models.offer([SCAN_MODEL, *self._explorer.known_models], choices.model)
        self._categories.setCurrentIndex(max(self._categories.findText(choices.category or ""), 0))
        self._count.set_count(choices.count)
        self._candidates.offer(answer.completion.estimate if answer else None)
        self.accept.setEnabled(bool(answer and answer.accept))
        self.remark.setText(self._session.remark)
        self.remark.setVisible(bool(self._session.remark))
        self.category.setText(_about_the_category(answer, choices.category))
        self.category.setVisible(bool(self.category.text()))
        waiting = "Completing…" if self._session.completing else "No new points."
        self.result.setText(_about_the_points(answer) if answer and answer.proposed else waiting)
        self.verdict.setText("Cuts an intact area away, and measures how well it comes back.")
        if answer and (trial := answer.trial):
            self.verdict.setText(
                "Mean distances, in the file's units:\n"
                f"{trial.accuracy:.3g} from new to removed points\n"
                f"{trial.completeness:.3g} from removed to new points\n"
                f"The cut's radius is {trial.reach:.3g}."
            )


def _about_the_category(answer: Answer | None, chosen: str | None) -> str:
    if not (answer and answer.names_category):
        return ""
    if guess := answer.completion.predicted_category:
        return f"Predicted category: {guess}."
    return f"Predicted category: none of the {len(CATEGORIES)}{'' if chosen else ', so no parts'}."


def _about_the_points(answer: Answer) -> str:
    count = answer.accept.count if answer.accept else 0
    if count == answer.proposed:
        return f"{count:,} new points."
    return f"{count:,} of {answer.proposed:,} new points remain."


class SavePanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._session = workspace, workspace.scan
        save = new_action(
            self, "Save the scan as…", "Ctrl+S", self._save, icon="content-save-outline"
        )
        layer = new_action(self, "Export a layer…", "Ctrl+Shift+E", self._export_layer)
        self.menu_actions = [save, layer]
        note = new_label(
            "Every measured point as it came, and the new points on screen.", "faint", wrap=True
        )
        column(
            self,
            new_label("5 · SAVE", "heading"),
            row(new_button(save, "Save as…"), new_button(layer, "One layer…")),
            note,
        )

    def _save(self) -> None:
        if target := self._ask("completed"):
            self._session.save(target)

    def _export_layer(self) -> None:
        answer = self._session.answer
        bare = answer.completion.levels | {"seen": answer.completion.seen} if answer else {}
        name = self._session.digest and ask_which(
            self, "Export a layer", ["generated", "measured", *bare]
        )
        if name and (target := self._ask(name)):
            if name in bare:
                self._workspace.write(
                    target, partial(write_cloud, target, Cloud(bare[name]), overwrite=True)
                )
            else:
                self._session.save(target, name)

    def _ask(self, word: str) -> Path | None:
        if self._session.digest is None:
            return None
        source = Path(self._session.digest.file.path)
        suffix = source.suffix.lower() if source.suffix.lower() in WRITABLE else ".ply"
        return ask_where_to_save(
            self, "Save points", source.with_name(f"{source.stem}-{word}{suffix}"), WRITABLE
        )
