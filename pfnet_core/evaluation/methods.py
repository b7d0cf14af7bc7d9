"""What is scored: a model, or a folder of another method's results."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pfnet_core.evaluation.pairs import Pair, new_points_for, whole_output
from pfnet_core.evaluation.protocols import Case
from pfnet_core.evaluation.report import Score
from pfnet_core.evaluation.results import ResultFiles, new_points_in
from pfnet_core.evaluation.scans import ScanScore, score_scan
from pfnet_core.evaluation.scoring import answer, score_case, score_hole
from pfnet_core.evaluation.suite import Key, Question, Suite
from pfnet_core.evaluation.views import View, answer_view, score_view
from pfnet_core.geometry import Points
from pfnet_core.models.registry import all_models
from pfnet_core.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


class Method(ABC):
    def __init__(self, name: str, training: dict[str, Any] | None = None) -> None:
        self.name = name
        self.training = training or {}
        """What its weights say of their data."""
        self.unanswered = 0
        """How many of a benchmark's inputs it has added nothing to."""

    def answers(self, key: Key) -> bool:
        return True

    @abstractmethod
    def new_points(self, key: Key, question: Question) -> Points: ...

    def output(self, key: Key, question: Question) -> Points:
        """The whole completed cloud."""
        return np.concatenate([question.partial, self.new_points(key, question)])

    def score(self, key: Key, question: Case | View) -> Score | ScanScore:
        new = self.new_points(key, question)
        if isinstance(question, Case):
            return score_hole(question, new)
        return score_scan(question.partial, new, question.complete)


class ModelMethod(Method):
    def __init__(self, name: str, model: "Model", *, give_category: bool = True) -> None:
        super().__init__(name, model.training)
        self.model, self._give_category = model, give_category

    def new_points(self, key: Key, question: Question) -> Points:
        if isinstance(question, Case):
            return answer(self.model, question, give_category=self._give_category).points
        if isinstance(question, Pair):
            return new_points_for(self.model, question)
        result = answer_view(self.model, question)
        return result.points if result else question.partial[:0]

    def output(self, key: Key, question: Question) -> Points:
        if not isinstance(question, Pair):
            return super().output(key, question)
        new = self.new_points(key, question)
        self.unanswered += not len(new)
        return whole_output(question, new)

    def score(self, key: Key, question: Case | View) -> Score | ScanScore:
        if isinstance(question, Case):
            return score_case(self.model, question, give_category=self._give_category)
        return score_view(self.model, question)


class FolderMethod(Method):
    def __init__(self, name: str, folder: Path, suite: Suite) -> None:
        super().__init__(name)
        self.files = ResultFiles(folder, suite)

    def answers(self, key: Key) -> bool:
        return self.files.find(key) is not None

    def new_points(self, key: Key, question: Question) -> Points:
        return new_points_in(self.files.read(key), question.partial)

    def output(self, key: Key, question: Question) -> Points:
        if isinstance(question, Pair):
            return self.files.read(key).points
        return super().output(key, question)


def holds_results(source: str) -> bool:
    """Whether it names a folder that is no training run."""
    if source in all_models() or not (folder := Path(source)).is_dir():
        return False
    run = RunFolder(folder)
    return not (run.plan_file.exists() and run.is_among([each.name for each in folder.iterdir()]))


def folder_names(folders: Sequence[Path], taken: Sequence[str]) -> list[str]:
    """Each folder's own name, or its path where that would not tell it from the others."""
    names = [folder.resolve().name for folder in folders]
    return [
        name if [*names, *taken].count(name) == 1 else f"{folder.as_posix()}/"
        for name, folder in zip(names, folders, strict=True)
    ]
