"""A training run: steps, validation and checkpoints in a run folder."""

import math
import time
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import cast

import torch

from pfnet_core.datasets import Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.models.loading import load_any
from pfnet_core.models.locator import Locator
from pfnet_core.models.model import Model
from pfnet_core.models.network import Network, Predictor
from pfnet_core.models.reading import wrap
from pfnet_core.models.registry import find_trainable
from pfnet_core.models.trained import Trained
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_fields
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.torch_files import read_torch_file
from pfnet_core.training.batches import Batches
from pfnet_core.training.learner import Learner
from pfnet_core.training.length import steps_in
from pfnet_core.training.plan import Plan
from pfnet_core.training.recipe import Recipe, default_recipe
from pfnet_core.training.validation import validate, validation_shapes

_VALIDATIONS = 10
_FEWEST_STEPS_BETWEEN_VALIDATIONS = 500
_SECONDS_BETWEEN_CHECKPOINTS = 300


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    best_error: float = math.inf
    log: list[dict[str, float]] = field(default_factory=list)


class Run:
    """Made by `start` or `resume`; `train` then does the work."""

    def __init__(
        self,
        folder: RunFolder,
        plan: Plan,
        dataset: Dataset,
        batches: Batches,
        device: torch.device,
    ) -> None:
        self.folder = folder
        self.plan = plan
        self.history = History()
        self._batches = batches
        self._validation_shapes = validation_shapes(dataset)
        self._learner = Learner(batches.network, plan.recipe, device)

    @classmethod
    def start(
        cls,
        out: Path,
        model: str,
        dataset: Dataset,
        device: torch.device,
        *,
        recipe: Recipe | None = None,
        steps: int | None = None,
        minutes: float | None = None,
        init: str | Path | None = None,
    ) -> "Run":
        """Make a new run folder. Its length is `steps`, `minutes`, or else the recipe's epochs."""
        folder, recipe = RunFolder(out), recipe or default_recipe(model)
        folder.check_unused()
        recipe.check()
        lengths = [length for length in (steps, minutes) if length is not None]
        if len(lengths) > 1 or not all(0 < length < math.inf for length in lengths):
            raise PFNetError("Give either steps or minutes, as a number above 0.")
        first = _first_model(model, recipe, init)
        batches = _batches(dataset, first.network, recipe)
        if minutes:
            steps = steps_in(minutes, batches, device)
        plan = Plan(
            model=model,
            config=asdict(first.network.config),
            data=dataset.source,
            data_name=dataset.name,
            data_fingerprint=dataset.fingerprint,
            recipe=recipe,
            steps=steps or recipe.epochs * batches.steps_per_epoch,
            started_from=first.training if init else None,
        )
        run = cls(folder, plan, dataset, batches, device)
        folder.check_unused()  # again: the trial above takes a while
        out.mkdir(parents=True, exist_ok=True)
        with folder.locked():
            run._save_checkpoint()
            plan.write(folder)
        return run

    @classmethod
    def resume(cls, path: Path, dataset: Dataset, device: torch.device) -> "Run":
        """Pick a run up at its checkpoint. `dataset` may have moved, but not changed."""
        folder = RunFolder(path)
        plan = Plan.read(folder)
        if dataset.fingerprint != plan.data_fingerprint:
            raise PFNetError(f"{dataset.source} is not the data that {path} was started on.")
        spec = find_trainable(plan.model)
        network = spec.build(from_fields(type(spec.config), plan.config, folder.plan_file))
        run = cls(folder, plan, dataset, _batches(dataset, network, plan.recipe), device)
        with folder.locked():  # or a trainer could outdate the checkpoint as it is read
            checkpoint = read_torch_file(folder.checkpoint_file)
        try:
            run._learner.load_state_dict(checkpoint["learner"])
            run.history = History(**checkpoint["history"])
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise PFNetError(f"{folder.checkpoint_file} does not belong to this run.") from error
        return run

    def train(self) -> Generator[dict[str, float], None, None]:
        """Take the remaining steps, yielding each one's log row. Closing it early saves first."""
        with self.folder.locked():
            self.folder.write_log(self.history.log)  # drops the steps that a kill undid
            saved_at = self.history.seconds
            while self.history.step < self.plan.steps:
                row = self._step()
                overdue = self.history.seconds - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
                if overdue or self._validation_is_due():
                    self._save()
                    saved_at = self.history.seconds
                try:
                    yield row
                except GeneratorExit:
                    self._save()
                    raise

    def _step(self) -> dict[str, float]:
        started, step = time.perf_counter(), self.history.step
        epoch = step // self._batches.steps_per_epoch
        rate = self.plan.recipe.rate_at(step, self.plan.steps, epoch)
        row = {"step": step + 1, "epoch": epoch, "rate": rate}
        row |= self._learner.step(self._batches[step], epoch, rate)
        self.history.step += 1
        if self._validation_is_due():
            row |= self._validate()
        self.history.seconds += time.perf_counter() - started
        row["seconds"] = round(self.history.seconds, 2)
        self.history.log.append(row)
        self.folder.append_log(row)
        return row

    def _validation_is_due(self) -> bool:
        interval = max(math.ceil(self.plan.steps / _VALIDATIONS), _FEWEST_STEPS_BETWEEN_VALIDATIONS)
        return self.history.step % interval == 0 or self.history.step == self.plan.steps

    def _validate(self) -> dict[str, float]:
        """Score the weights, and keep them if they are the best so far."""
        model = self._model()
        verdict = validate(model, self._validation_shapes, self.plan.recipe)
        if verdict.error < self.history.best_error:
            self.history.best_error = verdict.error
            model.save(self.folder.best_weights)
        return verdict.figures

    def _model(self) -> Model | Locator:
        provenance = self.plan.provenance(self.history.step, self.history.seconds)
        return wrap(self.plan.model, self._learner.network, provenance)

    def _save(self) -> None:
        self._model().save(self.folder.latest_weights)
        self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        state = {"learner": self._learner.state_dict(), "history": vars(self.history)}
        with replacing(self.folder.checkpoint_file) as temporary, temporary.open("wb") as file:
            torch.save(state, file)


def _first_model(name: str, recipe: Recipe, init: str | Path | None) -> Trained:
    spec = find_trainable(name)
    torch.manual_seed(recipe.seed)
    if init is None:
        return Trained(name, spec.build())
    model = load_any(init, device="cpu")
    if model.name != name:
        raise PFNetError(f"{init} holds weights of {model.name}, not of {name}.")
    return model


def _batches(dataset: Dataset, network: Predictor, recipe: Recipe) -> Batches:
    return Batches(dataset.read(dataset.indices("train")), cast(Network, network), recipe)
