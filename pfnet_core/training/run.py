"""A training run: steps, validation and checkpoints in a run folder."""

import io
import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import torch

from pfnet_core.datasets import Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.models.loading import load_any
from pfnet_core.models.locator import Locator
from pfnet_core.models.model import Model
from pfnet_core.models.reading import wrap
from pfnet_core.models.registry import find_trainable
from pfnet_core.models.trained import Trained
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.torch_files import read_torch_file
from pfnet_core.training.course import Course
from pfnet_core.training.failures import DIVERGED, explained
from pfnet_core.training.length import steps_in
from pfnet_core.training.options import check_length
from pfnet_core.training.plan import Plan
from pfnet_core.training.recipe import Recipe, default_recipe
from pfnet_core.training.team import Team
from pfnet_core.training.validation import preview, validate

_VALIDATIONS, _PREVIEWS = 10, 40
_MIN_STEPS_BETWEEN = 10
_SECONDS_BETWEEN_CHECKPOINTS = 120


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    best_error: float = math.inf
    log: list[dict[str, float]] = field(default_factory=list)


class Run:
    """Made by `start` or `resume`; `train` then does the work."""

    def __init__(self, folder: RunFolder, course: Course) -> None:
        self.folder, self.plan, self.history = folder, course.plan, History()
        self._course, self._learner = course, course.learner

    @classmethod
    @explained()
    def start(
        cls,
        out: Path,
        model: str,
        dataset: Dataset,
        team: Team,
        *,
        recipe: Recipe | None = None,
        steps: int | None = None,
        minutes: float | None = None,
        init: str | Path | None = None,
    ) -> "Run":
        """Make a new run folder. Its length is `steps`, `minutes`, or else the recipe's epochs."""
        folder, recipe = RunFolder(out), recipe or default_recipe(model)
        folder.check_unused()
        recipe.check(model)
        check_length(steps, minutes)
        first = _first_model(model, recipe, init)
        plan = Plan(
            model=model,
            config=asdict(first.network.config),
            data=dataset.source,
            data_name=dataset.name,
            data_fingerprint=dataset.fingerprint,
            recipe=recipe,
            steps=0,
            started_from=first.training if init else None,
            threads=torch.get_num_threads(),
        )
        course = Course(plan, dataset, team, first.network)
        if minutes:
            steps = steps_in(minutes, course.batches, team.device)
        course.plan = replace(plan, steps=steps or recipe.epochs * course.batches.steps_per_epoch)
        run = cls(folder, course)
        out.mkdir(parents=True, exist_ok=True)
        with folder.locked():
            folder.check_unused()  # again: the trial above takes a while
            run._save_checkpoint()
            run.plan.write(folder)
        return run

    @classmethod
    @explained()
    def resume(cls, path: Path, dataset: Dataset, team: Team) -> "Run":
        """Pick a run up at its checkpoint. `dataset` may have moved, but not changed."""
        folder = RunFolder(path)
        plan = replace(Plan.read(folder), data=dataset.source)
        run = cls(folder, Course(plan, dataset, team))
        with folder.locked():  # or a trainer could outdate the checkpoint as it is read
            checkpoint = read_torch_file(folder.checkpoint_file)
            plan.write(folder)
        try:
            run._learner.load_state_dict(checkpoint["learner"])
            run.history = History(**checkpoint["history"])
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise PFNetError(f"{folder.checkpoint_file} does not belong to this run.") from error
        return run

    def train(
        self, should_stop: Callable[[], bool] = lambda: False
    ) -> Generator[dict[str, float], None, None]:
        """Take the remaining steps, yielding each one's log row.

        It saves and ends early when it is closed, or `should_stop` or the folder says so.
        """
        rows = self._course.take_steps(self.history.step)
        with self.folder.locked(), explained(), closing(rows):
            self._begin()
            saved_at, stop = self.history.seconds, False
            while self.history.step < self.plan.steps and not stop:
                row = self._step(rows)
                stop = self._learner.team.any(should_stop() or self.folder.stop_file.exists())
                overdue = self.history.seconds - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
                if stop or overdue or "val_error" in row:
                    self._save()
                    saved_at = self.history.seconds
                self.folder.append_log(row)  # after the save, so that a full log means finished
                try:
                    yield row
                except GeneratorExit:
                    self._save()
                    raise

    def _begin(self) -> None:
        self.folder.clear_after(self.history.step)
        if not self.history.log:
            self._keep_preview()
            if self.plan.started_from is not None:
                self.history.log.append({"step": 0, "seconds": 0.0} | self._validate())
        self.folder.write_log(self.history.log)  # drops the steps that a kill undid
        learner, step = self._learner, self.history.step
        learner.team.tell(
            {"plan": asdict(self.plan), "learner": learner.state_dict(), "step": step}
        )
        learner.join_team()

    def _step(self, rows: Iterator[dict[str, float]]) -> dict[str, float]:
        started = time.perf_counter()
        row = next(rows)
        self.history.step += 1
        # A validation costs about a step for every ten shapes.
        fewest = max(_MIN_STEPS_BETWEEN, len(self._course.held_out))
        try:
            if self._is_due(_PREVIEWS, _MIN_STEPS_BETWEEN):
                self._keep_preview()
            if self._is_due(_VALIDATIONS, fewest):
                row |= self._validate()
        except PFNetError as error:
            raise PFNetError(DIVERGED) from error
        self.history.seconds += time.perf_counter() - started
        row["seconds"] = round(self.history.seconds, 2)
        self.history.log.append(row)
        return row

    def _is_due(self, times: int, fewest_steps: int) -> bool:
        interval = max(math.ceil(self.plan.steps / times), fewest_steps)
        return self.history.step % interval == 0 or self.history.step == self.plan.steps

    def _validate(self) -> dict[str, float]:
        """Score the weights, and keep them if they are the best so far."""
        model = self._model()
        verdict = validate(model, self._course.held_out, self.plan.recipe)
        if verdict.error < self.history.best_error:
            self.history.best_error = verdict.error
            model.save(self.folder.best_weights)
        return {"val_error": verdict.error} | verdict.figures

    def _keep_preview(self) -> None:
        preview(self._model(), self._course.held_out).write(
            self.folder.preview_file(self.history.step)
        )

    def _model(self) -> Model | Locator:
        provenance = self.plan.provenance(self.history.step, self.history.seconds)
        return wrap(self.plan.model, self._learner.network, provenance)

    def _save(self) -> None:
        self._model().save(self.folder.latest_weights)
        self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        state = {"learner": self._learner.state_dict(), "history": vars(self.history)}
        torch.save(state, stream := io.BytesIO())  # torch would hide a full disk's errno
        with replacing(self.folder.checkpoint_file) as temporary:
            temporary.write_bytes(stream.getbuffer())


def _first_model(name: str, recipe: Recipe, init: str | Path | None) -> Trained:
    spec = find_trainable(name)
    torch.manual_seed(recipe.seed)
    if init is None:
        return Trained(name, spec.build())
    model = load_any(init, device="cpu")
    if model.name != name:
        raise PFNetError(f"{init} holds weights of {model.name}, not of {name}.")
    return model
