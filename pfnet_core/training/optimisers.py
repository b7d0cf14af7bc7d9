"""The optimisers that a recipe can name."""

from collections.abc import Iterable
from itertools import compress
from typing import Any

import torch
from torch import Tensor, nn

from pfnet_core.models.recipe import Recipe
from pfnet_core.ops import Replayed, sent
from pfnet_core.training.muon import Muon

_MOMENTUM, _VARIANCE_MEMORY, _BASIS_MEMORY = 0.95, 0.99, 0.99
_STEPS_BETWEEN_BASES = 20
_SETTLED_AFTER, _STEPS_BETWEEN_SETTLED_BASES = 1000, 100
"""By then the bases turn slowly, and a refresh is a QR for every side of every matrix."""
_LONGEST_STEP = 2.0
"""More than Adam itself ever takes. A new basis can turn momentum onto an axis that has seen
almost no variance, and the unbounded step would wreck the weights."""
_LONGEST_ROTATED_SIDE = 512
"""A basis costs the cube of its side, so longer sides keep their own axes."""


def new_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "soap":
        return Soap(network.parameters(), rate, decay)
    if recipe.optimizer == "muon":
        dtype = torch.bfloat16 if recipe.mixed_precision else torch.float32
        return Muon(network.parameters(), rate, decay, dtype)
    return torch.optim.Adam(network.parameters(), rate, (0.9, 0.999), 1e-5, decay)


class Soap(torch.optim.Optimizer):
    """SOAP (Vyas et al., 2024): Adam in the eigenbases of each weight matrix's gradients."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self._remember, self._update = Replayed(self._add_covariances), Replayed(self._apply)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,), moving = self.param_groups, self._moving()
        counts = [_counted(gradient, state) for _, gradient, state in moving]
        corrections = [(1 - _VARIANCE_MEMORY**n) ** 0.5 / (1 - _MOMENTUM**n) for n in counts]
        scalars = torch.tensor([group["lr"], 1 - group["lr"] * group["weight_decay"], *corrections])
        scalars = sent(scalars, moving[0][0].device)
        if any(due := [n < _STEPS_BETWEEN_BASES or n % 2 == 0 for n in counts]):
            self._remember(scalars, *due)
        for (_, _, state), count in zip(moving, counts, strict=True):
            settled = count >= _SETTLED_AFTER
            interval = _STEPS_BETWEEN_SETTLED_BASES if settled else _STEPS_BETWEEN_BASES
            if count % interval == 0 or count == 1:
                _refresh_bases(state)
        self._update(scalars)

    def _moving(self) -> list[tuple[Tensor, Tensor, dict[str, Any]]]:
        """Each weight that has a gradient, with it and its state."""
        # A convolution has three sides: its two sets of channels, and its kernel.
        return [
            (weight, weight.grad.flatten(2) if weight.ndim > 3 else weight.grad, self.state[weight])
            for weight in self.param_groups[0]["params"]
            if weight.grad is not None
        ]

    def _add_covariances(self, _: Tensor, *due: bool) -> None:
        for _, gradient, state in compress(self._moving(), due):
            for axis, covariance in state["covariances"].items():
                rows = gradient.movedim(axis, 0).flatten(1)
                covariance.addmm_(rows, rows.T, beta=_BASIS_MEMORY**2)

    def _apply(self, scalars: Tensor) -> None:
        rate, kept, *corrections = scalars
        for (weight, gradient, state), correction in zip(self._moving(), corrections, strict=True):
            if weight.ndim > 1:
                weight.mul_(kept)
            weight.addcmul_(_direction(gradient, state, correction).view_as(weight), rate, value=-1)


def _counted(gradient: Tensor, state: dict[str, Any]) -> int:
    """Which of a weight's steps this is, from 1."""
    if not state:
        sides = gradient.shape if gradient.ndim > 1 else ()
        rotated = {axis: side for axis, side in enumerate(sides) if side <= _LONGEST_ROTATED_SIDE}
        state.update(
            count=0,
            mean=torch.zeros_like(gradient),
            variance=torch.zeros_like(gradient),
            covariances={axis: gradient.new_zeros(side, side) for axis, side in rotated.items()},
            bases={axis: torch.eye(side).to(gradient) for axis, side in rotated.items()},
        )
    state["count"] += 1
    return state["count"]


def _direction(gradient: Tensor, state: dict[str, Any], correction: Tensor) -> Tensor:
    rotated_gradient = _rotate(gradient, state["bases"])
    state["mean"].lerp_(rotated_gradient, 1 - _MOMENTUM)
    scratch = rotated_gradient.square()
    state["variance"].lerp_(scratch, 1 - _VARIANCE_MEMORY)
    deviation = torch.sqrt(state["variance"], out=scratch).add_(1e-8)
    direction = torch.div(state["mean"], deviation, out=scratch).mul_(correction)
    direction.clamp_(-_LONGEST_STEP, _LONGEST_STEP)
    return _rotate(direction, {axis: basis.T for axis, basis in state["bases"].items()})


def _rotate(matrix: Tensor, bases: dict[int, Tensor]) -> Tensor:
    for axis, basis in bases.items():
        if axis == matrix.ndim - 1:
            matrix = matrix @ basis
        else:  # from the left, which keeps the layout that the moments have
            matrix = (basis.T @ matrix.flatten(axis + 1)).view_as(matrix)
    return matrix


def _refresh_bases(state: dict[str, Any]) -> None:
    """One power iteration towards the eigenvectors, carrying Adam's moments along."""
    for axis, covariance in state["covariances"].items():
        old = state["bases"][axis]
        stretched = covariance @ old
        order = (old * stretched).sum(dim=0).argsort(descending=True, stable=True)
        stretched = stretched.cpu() if stretched.is_mps else stretched  # Apple GPUs have no QR
        new = torch.linalg.qr(stretched[:, order.to(stretched.device)]).Q.to(old).contiguous()
        state["mean"].copy_(_rotate(state["mean"], {axis: old.T @ new}))
        state["variance"].copy_(state["variance"].index_select(axis, order))
        old.copy_(new)  # all in place, where a CUDA graph looks for them
