"""What a training step costs beyond its network."""

from collections.abc import Iterator
from itertools import count
from statistics import fmean

import torch

from benchmarks.clouds import samples
from benchmarks.measuring import Result, timed
from pfnet_core.models.loading import load_any, named_weights
from pfnet_core.models.registry import default_recipe
from pfnet_core.training.batches import Batches
from pfnet_core.training.distributed import Team
from pfnet_core.training.trainer import Trainer

_STEPS = 20
"""The optimiser refreshes its bases once in so many, so the figure is their mean."""
_LATE_EPOCH = 100


def measure(data: str) -> Iterator[Result]:
    torch.set_flush_denormal(True)  # as `pfnet train` does
    yield from map(_step_of, named_weights())


def _step_of(name: str) -> Result:
    network, recipe = load_any(name, "cpu").network, default_recipe(name)
    team = Team(torch.device("cpu"))
    batches, steps = Batches([samples()], network, recipe, team), count()
    trainer, batch = Trainer(network, recipe, team), batches[0]

    def whole_step() -> None:
        trainer.step(batches[next(steps)], _LATE_EPOCH, rate=1e-6)

    def network_alone() -> None:
        network.zero_grad()
        trainer.task.losses(network, batch, _LATE_EPOCH).terms["loss"].backward()

    whole_step()
    for _ in range(_STEPS):  # past the optimiser's first steps, which do more
        trainer.optimizer.step()
    times = [(timed(whole_step), timed(network_alone)) for _ in range(_STEPS)]
    ours, alone = map(fmean, zip(*times, strict=True))
    work = f"training step, `{name}`, batch {recipe.batch_size}"
    return Result(work, "forward, loss and backward", ours, alone, at_most=1.25)
