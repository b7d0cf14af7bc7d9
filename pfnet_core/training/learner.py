"""A network with its optimisers: one step of learning, and the state that a checkpoint holds."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Network
from pfnet_core.models.pfnet.discriminator import Discriminator
from pfnet_core.training.batches import Batch
from pfnet_core.training.recipe import Recipe
from pfnet_core.training.soap import Soap

_ADVERSARIAL_WEIGHT = 0.05


class Learner:
    def __init__(self, network: Network, recipe: Recipe, device: torch.device) -> None:
        self.network = network.to(device)
        self.device, self.recipe = device, recipe
        self.optimizer = _new_optimizer(network, recipe)
        self.adversary = Adversary(recipe, device) if recipe.discriminator else None

    def step(self, batch: Batch, epoch: int, rate: float) -> dict[str, float]:
        """Learn from a batch, and return the loss's terms."""
        cloud, hole, truth = batch.to(self.device)
        prediction = self.network.train()(cloud, hole)
        terms = self.network.loss(prediction, truth, epoch)
        if "parts" in terms:
            terms["loss"] = terms["loss"] + self.recipe.extra_part_weight * terms["parts"]
        if self.adversary:
            *_, last_level = prediction.levels.values()
            region = truth.from_frame(last_level)
            real = truth.whole if self.network.regenerates_whole else truth.removed
            terms |= self.adversary.learn(real, region.detach(), rate)
            terms["adversarial"] = self.adversary.penalty(region)
            terms["loss"] = torch.lerp(terms["loss"], terms["adversarial"], _ADVERSARIAL_WEIGHT)
        _descend(self.optimizer, terms["loss"], rate)
        return {name: term.item() for name, term in terms.items()}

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


class Adversary:
    """The discriminator's side of the game."""

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.network = Discriminator().to(device)
        self.optimizer = _new_optimizer(self.network, recipe)

    def learn(self, real: Tensor, generated: Tensor, rate: float) -> dict[str, Tensor]:
        on_real, on_generated = self.network(real), self.network(generated)
        loss = _surprise(on_real, real=True) + _surprise(on_generated, real=False)
        _descend(self.optimizer, loss, rate)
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


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    if not loss.isfinite():
        raise PFNetError(
            "The loss is no longer finite: start a new run with a lower learning rate."
        )
    (group,) = optimizer.param_groups
    group["lr"] = rate
    optimizer.zero_grad()
    loss.backward(inputs=group["params"])
    optimizer.step()
