"""Which model completes and how, and how well it did. No text here moves a control."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QGridLayout, QSpinBox, QWidget

from pfnet_core.formats import WRITABLE, result_name
from pfnet_core.models.completion import MAX_GENERATED, USUAL_COUNT
from pfnet_core.taxonomy import CATEGORIES
from workbench.state.layers import FILLED, INPUT, SURFACE
from workbench.state.look import stages_of
from workbench.state.result import Result
from workbench.state.session import Session
from workbench.tabs.controls import (
    column,
    new_action,
    new_button,
    new_check,
    new_choice,
    new_label,
    new_slider,
    row,
)
from workbench.tabs.dialogs import ask_for_weights, ask_where_to_save, ask_which
from workbench.tabs.model_box import ModelBox

_PATIENCE_MS = 300
_MAX_SEED = 9999
_SCORE_LINES, _REMARK_LINES = 6, 4
_SCORES_EXPLAINED = (
    "Accuracy: from the new points to the true ones.\n"
    "Completeness: from the missing points to the new ones.\n"
    "A line marked (all) is measured against the complete shape.\n"
    "For a shape: mean squared distances × 1000 in its unit sphere, and their sum.\n"
    "For a file: mean distances in its units, and their mean."
)


class ModelPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.models, self.timing = session, ModelBox(), new_label(role="faint")
        self.models.chosen.connect(session.choose_model)
        self.categories = new_choice("Decides the part labels", ["Any category"])
        for category in CATEGORIES:
            self.categories.addItem(category.name, category.name)
        self.categories.activated.connect(
            lambda: session.choose(category=self.categories.currentData())
        )
        self.count = QSpinBox(minimum=16, maximum=MAX_GENERATED, singleStep=128)
        self.count.setToolTip(
            f"How many points to generate. {USUAL_COUNT} is the model's own number."
        )
        self.count.setKeyboardTracking(False)
        self.match = new_check("Match density", "As many as give the input's density")
        self.count.valueChanged.connect(self._choose_count)
        self.match.clicked.connect(self._choose_count)
        self.confidence = new_slider("New points below it are not drawn, accepted or saved", 0, 100)
        self.confidence.valueChanged.connect(lambda step: session.choose(min_confidence=step / 100))
        self.guess = QSpinBox(maximum=_MAX_SEED, prefix="Seed ")
        self.guess.setSpecialValueText("Likeliest")
        self.guess.setToolTip("Step through other plausible completions (Shift+R for the next)")
        self.guess.setKeyboardTracking(False)
        self.guess.valueChanged.connect(lambda seed: session.choose(seed=seed))
        self._threshold, self.remark = new_label(), new_label(wrap=True)
        self.remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.remark.setFixedHeight(_REMARK_LINES * self.fontMetrics().lineSpacing() + 2)

        act = partial(new_action, self)
        weights = act("Open weights…", "Ctrl+M", self._open_weights, icon="folder-outline")
        self.opening = [weights, act("Open a run folder…", "Ctrl+Shift+M", self._open_run)]
        self.accept = act("Accept the new points", "Shift+A", session.accept, icon="check")
        save = act("Save the points as…", "Ctrl+S", self.save_points, icon="content-save-outline")
        self.saving = [save, act("Export a layer…", "Ctrl+Shift+E", self._export_layer)]
        self._next_guess = act(
            "The next guess", "Shift+R", lambda: self.guess.setValue(self.guess.value() + 1)
        )
        self.menu_actions = [self.accept, self._next_guess]
        column(
            self,
            row(new_label("COMPLETE", "heading"), None, self.timing),
            row(self.models, new_button(weights)),
            row(new_label("Points"), self.count, None, self.match, spacing=8),
            row(new_label("Confidence ≥"), self.confidence, self._threshold, spacing=8),
            row(new_label("Guess"), self.guess, None, spacing=8),
            self.remark,
            row(self.categories, new_button(self.accept, "Accept"), new_button(save, "Save…")),
        )
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(lambda: self.timing.setText("working…"))
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        session = self._session
        result, choices = session.result, session.choices
        self.models.offer(session.shelf.models, session.model)
        self.categories.setCurrentIndex(max(self.categories.findText(choices.category or ""), 0))
        threshold = choices.min_confidence
        threshold = (result.threshold if result else 0) if threshold is None else threshold
        with (
            QSignalBlocker(self.count),
            QSignalBlocker(self.confidence),
            QSignalBlocker(self.guess),
        ):
            if not self.count.hasFocus():
                self.count.setValue(
                    choices.count if isinstance(choices.count, int) else USUAL_COUNT
                )
            self.confidence.setValue(round(100 * threshold))
            if self.guess.value() != choices.seed:  # or what is half typed would be lost
                self.guess.setValue(min(choices.seed, _MAX_SEED))
        if result:
            self.guess.setEnabled(result.has_guesses or choices.seed > 0)
            self._next_guess.setEnabled(self.guess.isEnabled())
        self.match.setChecked(choices.count == "match")
        self.count.setEnabled(choices.count != "match")
        self._threshold.setText(f"{threshold:.2f}")
        judged = result and result.completion and result.completion.confidence is not None
        self.confidence.setEnabled(bool(judged))
        self.accept.setEnabled(bool(result and result.accept))
        self.remark.setText(_about(result) if result else "")
        self.remark.setToolTip(self.remark.text())
        if not session.working:
            self._patience.stop()
            self.timing.setText(
                f"{1000 * result.seconds:.0f} ms on {result.device}"
                if result and result.seconds
                else ""
            )
        elif not self._patience.isActive():
            self._patience.start()

    def _choose_count(self) -> None:
        own = self.count.value() == USUAL_COUNT and not self._session.document.file
        number = None if own else self.count.value()
        self._session.choose(count="match" if self.match.isChecked() else number)

    def _open_weights(self) -> None:
        if path := ask_for_weights(self):
            self._session.choose_model(path)

    def _open_run(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open a run folder"):
            self._session.choose_model(path)

    def _export_layer(self) -> None:
        names = [
            name
            for name in self._session.layers
            if name not in ("guide", "errors", "normals", SURFACE, FILLED)
        ]
        if names and (name := ask_which(self, "Export a layer", names)):
            self.save_points(name)

    def save_points(
        self, layer: str | None = None, then: Callable[[], object] | None = None
    ) -> None:
        document = self._session.document
        source = Path(document.file.path if document.file else document.name)
        suffix = Path(result_name(source)).suffix.lower() if document.file else ".ply"
        suggested = source.parent / f"{source.stem}-{layer or 'completed'}{suffix}"
        if self._session.sample and (
            target := ask_where_to_save(self, "Save points", suggested, WRITABLE)
        ):
            self._session.save(target, layer, then)


class ScorePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(toolTip=_SCORES_EXPLAINED)
        self._session, self._unit, grid = session, new_label(role="faint"), QGridLayout()
        grid.setVerticalSpacing(1)
        self.cells = [
            [new_label(role="" if n else "faint") for _ in range(4)]
            for n in range(_SCORE_LINES + 1)
        ]
        for line, labels in enumerate(self.cells):
            for place, label in enumerate(labels):
                label.setAlignment(
                    Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                )
                grid.addWidget(label, line, place)
        column(self, row(new_label("ERRORS", "heading"), None, self._unit), grid)
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        result, lines = self._session.result, []
        if result is None and self._session.working:  # the next is on its way
            return
        layers = result.layers if result else {}
        for name in stages_of(layers):
            against = "complete" if layers[name].is_complete else "missing"
            if score := layers[name].scores.get(against):
                lines.append(
                    [name.capitalize() + " (all)" * layers[name].is_complete, *score.texts]
                )
        for title, layer in (("Before", layers.get(INPUT)), ("After", result and result.answer)):
            if layer and not layer.is_complete and (score := layer.scores.get("complete")):
                lines.append([f"{title} (all)", *score.texts])
        unit = "in the file's units" if self._session.document.file else "squared × 1000"
        self._unit.setText(unit if lines else "need new points, and a truth")
        lines = [["", "acc.", "comp.", "CD"], *lines[-_SCORE_LINES:]] if lines else []
        for number, labels in enumerate(self.cells):
            for label, text in zip(labels, [*lines, *[[""] * 4] * 7][number], strict=True):
                label.setText(text)


def _about(result: Result) -> str:
    document, completion = result.request.document, result.completion
    if result.remark or not completion:
        return result.remark or "Nothing is asked for. Mark a hole, or press H to fill all."
    noun = "new point" if result.proposed == 1 else "new points"
    some = f"{result.count:,} of " * (result.count != result.proposed)
    lines = [f"{some}{result.proposed:,} {noun}."]
    if result.findings and result.findings.objects:
        lines.append(result.findings.floor)
    elif result.segments:
        guess = completion.predicted_category or f"none of the {len(CATEGORIES)}"
        lines.append(f"Predicted category: {guess}.")
    if result.findings and result.findings.strays:
        lines.append(result.findings.strays)
    if completion.estimate and completion.estimate.unsure:
        lines.append("Unsure where the hole is: click a ring.")
    elif completion.estimate and document.sensor:
        lines.append("It fills one hole: try any-scan.")
    if document.file and document.is_spoiled:
        lines.append("A test, which is never saved. Ctrl+0 ends it.")
    return "\n".join(lines)
