"""A plan made ready to run: its network, its batches and its schedule."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import cast

from pfnet_core.datasets import Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Network, Predictor
from pfnet_core.models.registry import find_trainable
from pfnet_core.storage.records import from_fields
from pfnet_core.training.batches import Batches
from pfnet_core.training.feeding import feed
from pfnet_core.training.learner import Learner
from pfnet_core.training.plan import Plan
from pfnet_core.training.selection import select
from pfnet_core.training.team import Team


class Course:
    def __init__(
        self, plan: Plan, dataset: Dataset, team: Team, first: Predictor | None = None
    ) -> None:
        """Without the `first` network, it builds one for a checkpoint to fill."""
        if dataset.fingerprint != plan.data_fingerprint:
            raise PFNetError(
                f"{dataset.source} is not the data that the run was started on: restore that, or "
                "start a new run from this one's weights."
            )
        if plan.recipe.batch_size < 2 * team.size:
            raise PFNetError(f"{team.size} processes need a batch of at least {2 * team.size}.")
        spec = find_trainable(plan.model)
        config = from_fields(type(spec.config), plan.config, Path("run.json"))
        network = cast(Network, first or spec.build(config))
        selection = select(dataset, plan.recipe.categories)
        self.plan = plan
        self.batches = Batches(
            dataset.read(selection.train), network, plan.recipe, team.rank, team.size
        )
        self.held_out = dataset.read(selection.val)
        self.learner = Learner(network, plan.recipe, team)

    def take_steps(self, first: int) -> Generator[dict[str, float], None, None]:
        """From step `first`, counted from 0, to the last. Yields each one's row of the log."""
        steps = range(first, self.plan.steps)
        with closing(feed(self.batches, steps, self.learner.team.device)) as batches:
            for step, batch in zip(steps, batches, strict=True):
                epoch = step // self.batches.steps_per_epoch
                rate = self.plan.recipe.rate_at(step, self.plan.steps, epoch)
                terms = self.learner.step(batch, epoch, rate)
                yield {"step": step + 1, "epoch": epoch, "rate": rate} | terms
