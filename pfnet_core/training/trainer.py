"""A network with its optimisers: the steps of learning, and the state that a checkpoint holds."""

import copy
import math
import sys
import time
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pfnet_core import ops
from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Predictor
from pfnet_core.models.pfnet.discriminator import Discriminator
from pfnet_core.models.recipe import Recipe
from pfnet_core.tasks.task import Losses, Task, task_of
from pfnet_core.training.batches import Batches
from pfnet_core.training.distributed import Team
from pfnet_core.training.optimisers import new_optimizer

DIVERGED = (
    "The loss is no longer finite, and the last good checkpoint is kept: start a new run from "
    "this one's weights with a lower learning rate."
)

_ADVERSARIAL_WEIGHT = 0.05
_NORM = "gradient_norm"
_WARM_UP_STEPS = 4
_MAX_TRIAL_SECONDS = 20


class Trainer:
    def __init__(self, network: Predictor, recipe: Recipe, team: Team) -> None:
        native = ops.has_bfloat16(team.device)
        recipe = replace(recipe, mixed_precision=recipe.mixed_precision and native)
        self.network, self.recipe, self.team = network.to(team.device), recipe, team
        self.task = task_of(network, recipe)
        self.optimizer = new_optimizer(network, recipe)
        self.adversary = Adversary(recipe, team) if recipe.discriminator else None
        self._objective: nn.Module = _Objective(network, self.task, team.device)
        self._gradients = ops.Replayed(self._backward)
        self._recorded_epoch = 0
        if recipe.compile and team.device.type == "cuda":
            torch.backends.cuda.matmul.allow_tf32 = True
            self._objective.compile(dynamic=False)

    def distribute(self) -> None:
        """Every process calls this once, with the same weights, before its first step."""
        self._objective = self.team.ddp(self._objective)
        if self.adversary:
            self.adversary.shared = self.team.ddp(self.adversary.network)

    def take_steps(
        self, batches: Batches, first: int, steps: int
    ) -> Generator[dict[str, float], None, None]:
        """From step `first`, counted from 0, to the last of `steps`. Yields the log's rows."""
        batch = batches[first] if first < steps else None
        for step in range(first, steps):
            epoch = step // batches.steps_per_epoch
            rate = self.recipe.rate_at(step, steps, epoch)
            terms = self._learn(batch, epoch, rate)
            batch = batches[step + 1] if step + 1 < steps else None  # while a GPU is at work
            yield {"step": step + 1, "epoch": epoch, "rate": rate} | self._read(terms)

    def step(self, batch: Any, epoch: int, rate: float) -> dict[str, float]:
        """Learn from one of the task's batches, and return the loss's terms."""
        return self._read(self._learn(batch, epoch, rate))

    def steps_in(self, minutes: float, batches: Batches) -> int:
        """How many steps fit, judged by training a copy for a twentieth of the time."""
        recipe = replace(self.recipe, learning_rate=0.0)
        trial = Trainer(copy.deepcopy(self.network), recipe, Team(self.team.device))
        trial_seconds = min(60 * minutes / 20, _MAX_TRIAL_SECONDS)
        rows = trial.take_steps(batches, 0, sys.maxsize)
        for _ in range(_WARM_UP_STEPS):
            next(rows)
        started, elapsed, steps = time.perf_counter(), 0.0, 0
        while elapsed < trial_seconds:
            next(rows)
            steps, elapsed = steps + 1, time.perf_counter() - started
        return max(1, round(60 * minutes * steps / elapsed))

    def _learn(self, batch: Any, epoch: int, rate: float) -> dict[str, Tensor]:
        """Queue a step on the device, without waiting for it."""
        self._objective.train()
        epoch = epoch if self.network.loss_follows_epoch else 0
        if epoch != self._recorded_epoch:
            self._gradients.forget()
            self._recorded_epoch = epoch
        # A discriminator learns, and a team averages, in the middle of what would be recorded.
        if self.network.replayable and not self.adversary and self.team.size == 1:
            terms = self._gradients(batch, epoch)
        else:
            terms = self._backward(batch, epoch, rate)
        _descend(self.optimizer, rate)
        return terms

    def _backward(self, batch: Any, epoch: int, rate: float = 0.0) -> dict[str, Tensor]:
        """Leave the gradients in the weights. `rate` is the discriminator's."""
        terms, generated, real = self._objective(batch, epoch)
        if self.adversary:
            if generated is None:
                raise PFNetError("This model has no adversarial loss: leave the discriminator out.")
            terms |= self.adversary.learn(real, generated.detach(), rate)
            terms["adversarial"] = self.adversary.penalty(generated)
            terms["loss"] = torch.lerp(terms["loss"], terms["adversarial"], _ADVERSARIAL_WEIGHT)
        terms[_NORM] = _backpropagate(terms["loss"], self.network)
        return {name: term.detach().float() for name, term in terms.items()}

    def _read(self, terms: dict[str, Tensor]) -> dict[str, float]:
        """The one place where a step waits for the device. Nothing is saved after its error."""
        means = self.team.mean(torch.stack(list(terms.values())))
        row = dict(zip(terms, means.tolist(), strict=True))
        if not math.isfinite(row["loss"] + row.pop(_NORM)):
            raise PFNetError(DIVERGED)
        return row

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
        mixed = self.task.recipe.mixed_precision
        with torch.autocast(self.device_type, torch.bfloat16, mixed, cache_enabled=False):
            return self.task.losses(self.network, batch, epoch)


class Adversary:
    """The discriminator's side of the game."""

    def __init__(self, recipe: Recipe, team: Team) -> None:
        self.network = Discriminator().to(team.device)
        self.shared: nn.Module = self.network
        self.optimizer = new_optimizer(self.network, recipe)

    def learn(self, real: Tensor, generated: Tensor, rate: float) -> dict[str, Tensor]:
        on_real, on_generated = self.shared(real), self.shared(generated)
        loss = _cross_entropy(on_real, real=True) + _cross_entropy(on_generated, real=False)
        _backpropagate(loss, self.network)
        _descend(self.optimizer, rate)
        return {
            "discriminator": loss,
            "verdict_on_real": on_real.sigmoid().mean(),
            "verdict_on_generated": on_generated.sigmoid().mean(),
        }

    def penalty(self, generated: Tensor) -> Tensor:
        return _cross_entropy(self.network(generated), real=True)


def _cross_entropy(logits: Tensor, *, real: bool) -> Tensor:
    return binary_cross_entropy_with_logits(logits, torch.full_like(logits, real))


def _backpropagate(loss: Tensor, network: nn.Module) -> Tensor:
    """Returns the gradients' norm."""
    weights = list(network.parameters())
    network.zero_grad(set_to_none=not loss.is_cuda)  # graphs need them to stay in their places
    loss.backward(inputs=weights)
    return nn.utils.get_total_norm([each.grad for each in weights if each.grad is not None])


def _descend(optimizer: torch.optim.Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
