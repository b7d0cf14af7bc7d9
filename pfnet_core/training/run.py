"""A training run: steps, validation and checkpoints in a run folder."""

import errno
import io
import json
import math
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pfnet_core.datasets import EDITION, Dataset, open_dataset
from pfnet_core.errors import NotFiniteError, PFNetError
from pfnet_core.models.loading import load_any
from pfnet_core.models.network import Predictor
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, find_trainable
from pfnet_core.models.restoring import restore_network
from pfnet_core.models.trained import Trained
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_fields
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.torch_files import read_torch_file
from pfnet_core.tasks.task import Verdict
from pfnet_core.training.batches import Batches
from pfnet_core.training.config import DataRecord, Plan, check_data, check_length
from pfnet_core.training.data import select, shares_of
from pfnet_core.training.distributed import Team
from pfnet_core.training.progress import RESCORED
from pfnet_core.training.trainer import DIVERGED, Trainer

_VALIDATIONS, _PREVIEWS = 10, 40
_PREVIEWED_SHAPES = 4
_MIN_STEPS_BETWEEN = 10
_SECONDS_BETWEEN_CHECKPOINTS = 120


@contextmanager
def _explained() -> Iterator[None]:
    """Turns a full disk or a lack of memory into a sentence that says what to do."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise PFNetError(
            "The disk is full, and the last checkpoint is kept: free some space, then resume."
        ) from error
    except (MemoryError, RuntimeError) as error:
        # Only CUDA's shortage has a class of its own.
        short = any(
            words in str(error)
            for words in ("allocate memory", "out of memory", "not enough memory")
        )
        if not (short or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise PFNetError(
            "There is not enough memory, and any checkpoint is kept: close other programs and "
            "resume, or start a new run with a smaller batch."
        ) from error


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
        datasets: Sequence[Dataset],
        team: Team,
        network: Predictor,
    ) -> None:
        self.folder, self.plan, self.history = folder, plan, History()
        self.trainer, self.batches = _prepare(plan, datasets, team, network)
        selections = select(datasets, plan.recipe.categories)
        self._held_out = [
            dataset.read(each.val) for dataset, each in zip(datasets, selections, strict=True)
        ]
        self._shares = shares_of([len(each.train) for each in selections], plan.recipe)

    @classmethod
    @_explained()
    def start(
        cls,
        out: Path,
        model: str,
        datasets: Sequence[Dataset],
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
        find_trainable(model).check(recipe)
        check_data(len(datasets), recipe)
        check_length(steps, minutes)
        first = _first_model(model, recipe, init)
        plan = Plan(
            model=model,
            config=asdict(first.network.config),
            data=tuple(map(DataRecord.of, datasets)),
            recipe=recipe,
            steps=0,
            started_from=first.training if init else None,
            threads=torch.get_num_threads(),
            id=uuid.uuid4().hex,
            data_edition=EDITION,
        )
        run = cls(folder, plan, datasets, team, first.network)
        if minutes:
            steps = run.trainer.steps_in(minutes, run.batches)
        run.plan = replace(plan, steps=steps or recipe.epochs * run.batches.steps_per_epoch)
        out.mkdir(parents=True, exist_ok=True)
        with folder.locked():
            folder.check_unused()  # again: the trial above takes a while
            run._save_checkpoint()
            run.plan.write(folder)
        return run

    @classmethod
    @_explained()
    def resume(cls, path: Path, datasets: Sequence[Dataset], team: Team) -> "Run":
        """Pick a run up at its checkpoint. `datasets` may have moved, but not changed."""
        folder = RunFolder(path)
        plan = Plan.read(folder)
        plan.check_same_data(datasets)
        plan = replace(plan, data=tuple(map(DataRecord.of, datasets)))
        with folder.locked():  # or a trainer could outdate the checkpoint as it is read
            checkpoint = read_torch_file(folder.checkpoint_file)
            try:
                state, history = checkpoint["learner"], History(**checkpoint["history"])
                if checkpoint.get("run") != plan.id or not _continues(history, folder):
                    raise _foreign_checkpoint(folder)
                network = _network(plan, state, folder.checkpoint_file)
            except (LookupError, TypeError) as error:
                raise _foreign_checkpoint(folder) from error
            run = cls(folder, plan, datasets, team, network)
            try:
                run.trainer.load_state_dict(state)
            except (LookupError, TypeError, ValueError, RuntimeError) as error:
                raise _foreign_checkpoint(folder) from error
            run.history = history
            plan.write(folder)
        return run

    def train(
        self, should_stop: Callable[[], bool] = lambda: False
    ) -> Generator[dict[str, float], None, None]:
        """Take the remaining steps, yielding each one's log row.

        It saves and ends early when it is closed, or `should_stop` or the folder says so.
        """
        rows = self.trainer.take_steps(self.batches, self.history.step, self.plan.steps)
        with self.folder.locked(), _explained(), closing(rows):
            self._begin()
            saved_at, stop = self.history.seconds, False
            while self.history.step < self.plan.steps and not stop:
                row = self._step(rows)
                stop = self.trainer.team.any(should_stop() or self.folder.stop_file.exists())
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
        else:
            self._rescore_the_best()
        self.folder.write_log(self.history.log)  # drops the steps that a kill undid
        self.trainer.team.broadcast(
            {
                "plan": asdict(self.plan),
                "state": self.trainer.state_dict(),
                "step": self.history.step,
            }
        )
        self.trainer.distribute()

    def _rescore_the_best(self) -> None:
        """Another release may have validated otherwise."""
        history = self.history
        before, history.best_error = history.best_error, math.inf
        with suppress(PFNetError):  # if they are gone or damaged, the next take their place
            best = load_any(self.folder.best_weights, str(self.trainer.team.device))
            history.best_error = self._verdict_on(best).error
            # The first row stays as it is, since it tells which run a checkpoint is of.
            is_midway = len(history.log) > 1 and history.step < self.plan.steps
            if is_midway and not math.isclose(history.best_error, before, rel_tol=0.005):
                history.log[-1][RESCORED] = history.best_error

    def _step(self, rows: Iterator[dict[str, float]]) -> dict[str, float]:
        started = time.perf_counter()
        row = next(rows)
        self.history.step += 1
        # A validation costs about a step for every ten shapes.
        min_steps = max(_MIN_STEPS_BETWEEN, sum(map(len, self._held_out)))
        try:
            if self._is_due(_PREVIEWS, _MIN_STEPS_BETWEEN):
                self._keep_preview()
            if self._is_due(_VALIDATIONS, min_steps):
                row |= self._validate()
        except NotFiniteError as error:
            raise PFNetError(DIVERGED) from error
        except PFNetError as error:
            raise PFNetError(f"Validation failed at step {self.history.step:,}. {error}") from error
        self.history.seconds += time.perf_counter() - started
        row["seconds"] = round(self.history.seconds, 2)
        self.history.log.append(row)
        return row

    def _is_due(self, times: int, min_steps: int) -> bool:
        interval = max(math.ceil(self.plan.steps / times), min_steps)
        return self.history.step % interval == 0 or self.history.step == self.plan.steps

    def _validate(self) -> dict[str, float]:
        """Score the weights, and keep them if they are the best so far."""
        model = self._model()
        verdict = self._verdict_on(model)
        if verdict.error < self.history.best_error:
            self.history.best_error = verdict.error
            model.save(self.folder.best_weights)
        return {"val_error": verdict.error} | verdict.figures

    def _verdict_on(self, model: Trained) -> Verdict:
        verdicts = [self.trainer.task.validate(model, shapes) for shapes in self._held_out]
        return _combined(verdicts, self._shares.tolist())

    def _keep_preview(self) -> None:
        shapes = [shape for each in self._held_out for shape in each]
        indices = np.unique(np.linspace(0, len(shapes) - 1, _PREVIEWED_SHAPES).round().astype(int))
        preview = self.trainer.task.preview(self._model(), [shapes[index] for index in indices])
        preview.write(self.folder.preview_file(self.history.step))

    def _model(self) -> Trained:
        provenance = self.plan.provenance(self.history.step, self.history.seconds)
        return find_trainable(self.plan.model).wrap(self.trainer.network, provenance)

    def _save(self) -> None:
        self._model().save(self.folder.latest_weights)
        self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        learner, history = self.trainer.state_dict(), vars(self.history)
        state = {"run": self.plan.id, "learner": learner, "history": history}
        torch.save(state, stream := io.BytesIO())  # torch would hide a full disk's errno
        with replacing(self.folder.checkpoint_file) as temporary:
            temporary.write_bytes(stream.getbuffer())


def follow(team: Team, moved: Sequence[str], should_stop: Callable[[], bool]) -> bool:
    """Take the leader's steps, on this process's share of each batch. Whether they all were.

    `moved` is where this machine has the data, if not where the leader does.
    """
    sent = team.broadcast({})
    plan = from_fields(Plan, sent["plan"], Path("the leader's plan"))
    datasets = plan.open_data(moved, open_dataset)
    plan.check_same_data(datasets)
    network = _network(plan, sent["state"], Path("the leader's state"))
    trainer, batches = _prepare(plan, datasets, team, network)
    trainer.load_state_dict(sent["state"])
    trainer.distribute()
    for row in trainer.take_steps(batches, sent["step"], plan.steps):
        if team.any(should_stop()):
            return row["step"] == plan.steps
    return True


def _network(plan: Plan, state: dict[str, Any], source: Path) -> Predictor:
    return restore_network(find_trainable(plan.model), plan.config, state["network"], source)


def _continues(history: History, folder: RunFolder) -> bool:
    """Whether the checkpoint's log starts as the folder's does. Older runs have no id to go by."""
    try:
        rows = folder.read_log()
    except PFNetError:  # resuming mends it
        return True
    return not (rows and history.log) or json.dumps(rows[0]) == json.dumps(history.log[0])


def _foreign_checkpoint(folder: RunFolder) -> PFNetError:
    return PFNetError(
        f"{folder.checkpoint_file} does not belong to this run: restore the run's own, or start a "
        "new run from this one's weights."
    )


def _prepare(
    plan: Plan, datasets: Sequence[Dataset], team: Team, network: Predictor
) -> tuple[Trainer, Batches]:
    if plan.recipe.batch_size < 2 * team.size:
        raise PFNetError(f"{team.size} processes need a batch of at least {2 * team.size}.")
    selections = select(datasets, plan.recipe.categories)
    sets = [
        dataset.read_lazily(each.train) for dataset, each in zip(datasets, selections, strict=True)
    ]
    return Trainer(network, plan.recipe, team), Batches(sets, network, plan.recipe, team)


def _combined(verdicts: Sequence[Verdict], shares: Sequence[float]) -> Verdict:
    """Each data set counts as much as it does in training, for the figures that it has."""
    if len(verdicts) == 1:
        return verdicts[0]
    weighted, figures = list(zip(verdicts, shares, strict=True)), {}
    for name in dict.fromkeys(name for verdict in verdicts for name in verdict.figures):
        known = [(each.figures[name], share) for each, share in weighted if name in each.figures]
        values, weights = zip(*known, strict=True)
        figures[name] = float(np.average(values, weights=weights))
    figures |= {f"val_error_{number}": each.error for number, each in enumerate(verdicts, 1)}
    return Verdict(sum(share * each.error for each, share in weighted), figures)


def _first_model(name: str, recipe: Recipe, init: str | Path | None) -> Trained:
    spec = find_trainable(name)
    torch.manual_seed(recipe.seed)
    if init is None:
        return Trained(name, spec.build())
    model = load_any(init, device="cpu")
    if model.name != name:
        raise PFNetError(f"{init} holds weights of {model.name}, not of {name}.")
    return model
