"""A document with all that was chosen for it, and what the next document keeps of that."""

from dataclasses import dataclass, field, replace

from pfnet_core import Frame
from workbench.state.document import Choices, Cut, Document, ScanFile, ShapeName, Source
from workbench.state.drawing import Pane
from workbench.state.look import Look


@dataclass(frozen=True)
class Work:
    document: Document
    choices: Choices = field(default_factory=Choices)
    look: Look = field(default_factory=Look)
    panes: tuple[Pane, ...] = ()
    """By default, those that suit the document."""
    frame: Frame | None = None
    """What the view shows as the unit sphere. By default, the document's points."""


def work_on(source: Source, last: Work | None, first_model: str | None) -> Work:
    """After the `last` of its kind. A file keeps the model; a shape the cuts too, to compare."""
    if isinstance(source, ScanFile):
        choices = Choices(last.choices.model if last else first_model, count="match")
        return Work(Document(source), choices, panes=last.panes if last else ())
    before = last and last.document.source
    if not (last and isinstance(before, ShapeName) and bool(before.view) == bool(source.view)):
        choices = Choices(first_model, count="match" if source.view else None)
        last = Work(Document(source, cuts=(Cut(),)), choices)
    look = replace(last.look, selected=None, isolated_part=None)
    choices = replace(last.choices, category=None, seed=0)
    return Work(last.document.carried_to(source), choices, look, last.panes)
