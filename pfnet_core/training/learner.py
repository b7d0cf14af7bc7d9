"""A network with its optimisers: one step of learning, and the state that a checkpoint holds."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Network
from pfnet_core.models.pfnet.discriminator import Discriminator
from pfnet_core.training.batches import Batch
from pfnet_core.training.failures import DIVERGED
from pfnet_core.training.hedging import air_loss, scatter_loss
from pfnet_core.training.recipe import Recipe
from pfnet_core.training.soap import Soap
from pfnet_core.training.team import Team

_ADVERSARIAL_WEIGHT = 0.05


class Learner:
    def __init__(self, network: Network, recipe: Recipe, team: Team) -> None:
        on_cuda = recipe.mixed_precision and team.device.type == "cuda"
        if on_cuda and not torch.cuda.is_bf16_supported():
            raise PFNetError("This GPU has no bfloat16: train without mixed precision.")
        self.network, self.recipe, self.team = network.to(team.device), recipe, team
        self.optimizer = _new_optimizer(network, recipe)
        self.adversary = Adversary(recipe, team) if recipe.discriminator else None
        self._extra_weights = {
            "parts": recipe.extra_part_weight,
            "air": recipe.air_weight,
            "scatter": recipe.scatter_weight,
        }
        self._objective: nn.Module = _Objective(network, recipe)
        if recipe.compile and team.device.type == "cuda":
            torch.backends.cuda.matmul.allow_tf32 = True
            self._objective.compile(mode="reduce-overhead")

    def join_team(self) -> None:
        """Every process calls this once, with the same weights, before its first step."""
        self._objective = self.team.in_step(self._objective)
        if self.adversary:
            self.adversary.shared = self.team.in_step(self.adversary.network)

    def step(self, batch: Batch, epoch: int, rate: float) -> dict[str, float]:
        """Learn from a batch, and return the loss's terms."""
        batch = batch.to(self.team.device)
        self.optimizer.zero_grad()  # first, as a CUDA graph reuses the last gradients' memory
        terms, region = self._objective.train()(batch, epoch)
        for name, weight in self._extra_weights.items():
            if weight and name in terms:
                terms["loss"] = terms["loss"] + weight * terms[name]
        if self.adversary:
            real = batch.truth.whole if self.network.regenerates_whole else batch.truth.removed
            terms |= self.adversary.learn(real, region.detach(), rate)
            terms["adversarial"] = self.adversary.penalty(region)
            terms["loss"] = torch.lerp(terms["loss"], terms["adversarial"], _ADVERSARIAL_WEIGHT)
        _descend(self.optimizer, terms["loss"], rate, self.team)
        means = self.team.mean(torch.stack([term.detach().float() for term in terms.values()]))
        return dict(zip(terms, means.tolist(), strict=True))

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

    def __init__(self, network: Network, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe

    def forward(self, batch: Batch, epoch: int) -> tuple[dict[str, Tensor], Tensor]:
        """The loss's terms, and the last level in the true shape's units."""
        with torch.autocast(batch.cloud.device.type, torch.bfloat16, self.recipe.mixed_precision):
            prediction = self.network(batch.cloud, batch.hole)
            terms = self.network.loss(prediction, batch.truth, epoch)
        *_, last_level = prediction.levels.values()
        region = batch.truth.from_frame(last_level)
        if self.recipe.air_weight:
            terms["air"] = air_loss(region, batch.truth.whole)
        if self.recipe.scatter_weight:
            partial = batch.truth.from_frame(batch.cloud)
            terms["scatter"] = scatter_loss(region, partial, batch.truth.removed)
        return terms, region


class Adversary:
    """The discriminator's side of the game."""

    def __init__(self, recipe: Recipe, team: Team) -> None:
        self.network = Discriminator().to(team.device)
        self.shared: nn.Module = self.network
        self.optimizer, self._team = _new_optimizer(self.network, recipe), team

    def learn(self, real: Tensor, generated: Tensor, rate: float) -> dict[str, Tensor]:
        self.optimizer.zero_grad()
        on_real, on_generated = self.shared(real), self.shared(generated)
        loss = _surprise(on_real, real=True) + _surprise(on_generated, real=False)
        _descend(self.optimizer, loss, rate, self._team)
        return {
            "discriminator": loss,
            "verdict_on_real": on_real.sigmoid().mean(),
            "verdict_on_generated": on_generated.sigmoid().mean(),
        }

    def penalty(self, generated: Tensor) -> Tensor:
        return _surprise(self.network(generated), real=True)


def _surprise(logits: Tensor, *, real: bool) -> Tensor:
    return binary_cross_entropy_with_logits(logits, torch.full_like(logits, real))


def _new_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "soap":
        return Soap(network.parameters(), rate, decay)
    return torch.optim.Adam(network.parameters(), rate, (0.9, 0.999), 1e-5, decay)


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float, team: Team) -> None:
    (group,) = optimizer.param_groups
    group["lr"] = rate
    loss.backward(inputs=group["params"])
    gradients = [weight.grad for weight in group["params"] if weight.grad is not None]
    finite = team.mean(loss.detach() + nn.utils.get_total_norm(gradients)).isfinite()
    optimizer.step()
    # Asking waits for the GPU, so it comes last. Nothing saves the weights after this error.
    if not finite:
        raise PFNetError(DIVERGED)
