"""A network with its optimisers: the steps of learning, and the state that a checkpoint holds."""

import copy
import sys
import time
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Predictor
from pfnet_core.models.pfnet.discriminator import Discriminator
from pfnet_core.models.recipe import Recipe
from pfnet_core.tasks.task import Losses, Task, task_of
from pfnet_core.training.batches import Batches, to_device
from pfnet_core.training.distributed import Team
from pfnet_core.training.optimisers import new_optimizer

DIVERGED = (
    "The loss is no longer finite, and the last good checkpoint is kept: start a new run from "
    "this one's weights with a lower learning rate."
)

_ADVERSARIAL_WEIGHT = 0.05
_WARM_UP_STEPS = 3
_MAX_TRIAL_SECONDS = 20


class Trainer:
    def __init__(self, network: Predictor, recipe: Recipe, team: Team) -> None:
        on_cuda = recipe.mixed_precision and team.device.type == "cuda"
        if on_cuda and not torch.cuda.is_bf16_supported():
            raise PFNetError("This GPU has no bfloat16: train without mixed precision.")
        self.network, self.recipe, self.team = network.to(team.device), recipe, team
        self.task = task_of(network, recipe)
        self.optimizer = new_optimizer(network, recipe)
        self.adversary = Adversary(recipe, team) if recipe.discriminator else None
        self._objective: nn.Module = _Objective(network, self.task, team.device)
        if recipe.compile and team.device.type == "cuda":
            torch.backends.cuda.matmul.allow_tf32 = True
            self._objective.compile(mode="reduce-overhead")

    def distribute(self) -> None:
        """Every process calls this once, with the same weights, before its first step."""
        self._objective = self.team.ddp(self._objective)
        if self.adversary:
            self.adversary.shared = self.team.ddp(self.adversary.network)

    def take_steps(
        self, batches: Batches, first: int, steps: int
    ) -> Generator[dict[str, float], None, None]:
        """From step `first`, counted from 0, to the last of `steps`. Yields the log's rows."""
        remaining = range(first, steps)
        with closing(batches.feed(remaining)) as supply:
            for step, batch in zip(remaining, supply, strict=True):
                epoch = step // batches.steps_per_epoch
                rate = self.recipe.rate_at(step, steps, epoch)
                terms = self.step(batch, epoch, rate)
                yield {"step": step + 1, "epoch": epoch, "rate": rate} | terms

    def step(self, batch: Any, epoch: int, rate: float) -> dict[str, float]:
        """Learn from one of the task's batches, and return the loss's terms."""
        batch = to_device(batch, self.team.device)
        self.optimizer.zero_grad()  # first, as a CUDA graph reuses the last gradients' memory
        terms, generated, real = self._objective.train()(batch, epoch)
        if self.adversary:
            if generated is None:
                raise PFNetError("This model has no adversarial loss: leave the discriminator out.")
            terms |= self.adversary.learn(real, generated.detach(), rate)
            terms["adversarial"] = self.adversary.penalty(generated)
            terms["loss"] = torch.lerp(terms["loss"], terms["adversarial"], _ADVERSARIAL_WEIGHT)
        _descend(self.optimizer, terms["loss"], rate, self.team)
        means = self.team.mean(torch.stack([term.detach().float() for term in terms.values()]))
        return dict(zip(terms, means.tolist(), strict=True))

    def steps_in(self, minutes: float, batches: Batches) -> int:
        """How many steps fit, judged by training a copy for a twentieth of the time."""
        trial = Trainer(copy.deepcopy(self.network), self.recipe, Team(self.team.device))
        trial_seconds = min(60 * minutes / 20, _MAX_TRIAL_SECONDS)
        with closing(batches.feed(range(sys.maxsize))) as supply:
            for batch in islice(supply, _WARM_UP_STEPS):
                trial.step(batch, epoch=0, rate=0.0)
            started, elapsed, steps = time.perf_counter(), 0.0, 0
            while elapsed < trial_seconds:
                trial.step(next(supply), epoch=0, rate=0.0)
                steps, elapsed = steps + 1, time.perf_counter() - started
        return max(1, round(60 * minutes * steps / elapsed))

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        parts: dict[str, nn.Module | torch.optim.Optimizer]
        parts = {"network": self.network, "optimizer": self.optimizer}
        if self.adversary:
            parts["discriminator"] = self.adversary.network
            parts["discriminator_optimizer"] = self.adversary.optimizer
        return parts


class _Objective(nn.Module):
    """The loss inside `forward`, where DistributedDataParallel sees every weight that it uses."""

    def __init__(self, network: Predictor, task: Task[Any, Any, Any], device: torch.device) -> None:
        super().__init__()
        self.network, self.task, self.device_type = network, task, device.type

    def forward(self, batch: Any, epoch: int) -> Losses:
        with torch.autocast(self.device_type, torch.bfloat16, self.task.recipe.mixed_precision):
            return self.task.losses(self.network, batch, epoch)


class Adversary:
    """The discriminator's side of the game."""

    def __init__(self, recipe: Recipe, team: Team) -> None:
        self.network = Discriminator().to(team.device)
        self.shared: nn.Module = self.network
        self.optimizer, self._team = new_optimizer(self.network, recipe), team

    def learn(self, real: Tensor, generated: Tensor, rate: float) -> dict[str, Tensor]:
        self.optimizer.zero_grad()
        on_real, on_generated = self.shared(real), self.shared(generated)
        loss = _cross_entropy(on_real, real=True) + _cross_entropy(on_generated, real=False)
        _descend(self.optimizer, loss, rate, self._team)
        return {
            "discriminator": loss,
            "verdict_on_real": on_real.sigmoid().mean(),
            "verdict_on_generated": on_generated.sigmoid().mean(),
        }

    def penalty(self, generated: Tensor) -> Tensor:
        return _cross_entropy(self.network(generated), real=True)


def _cross_entropy(logits: Tensor, *, real: bool) -> Tensor:
    return binary_cross_entropy_with_logits(logits, torch.full_like(logits, real))


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float, team: Team) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    loss.backward(inputs=weights)
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    finite = team.mean(loss.detach() + nn.utils.get_total_norm(gradients)).isfinite()
    optimizer.step()
    # Asking waits for the GPU, so it comes last. Nothing saves the weights after this error.
    if not finite:
        raise PFNetError(DIVERGED)
