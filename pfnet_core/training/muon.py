"""Muon (Jordan et al., 2024): momentum, orthogonalised for each weight matrix."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from pfnet_core.ops import Replayed, sent

_MOMENTUM = 0.95
_ADAM_MOMENTUM, _ADAM_MEMORY, _ADAM_RATE = 0.9, 0.98, 0.5
_MIN_SIDE = 64
"""Narrower matrices read or write single quantities, and do better under Adam."""
_MAX_NORM = 2.0
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.775, 2.0315), 5


class Muon(torch.optim.Optimizer):
    """Unlike torch's, it takes every weight, and treats the matrices of one shape as a batch."""

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        """`dtype` is for the orthogonalisation, which needs little precision."""
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self._dtype, self._update = dtype, Replayed(self._apply)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        weights = [weight for weight in group["params"] if weight.grad is not None]
        lengths = torch.tensor([group["lr"] * self._length(weight) for weight in weights])
        given = lengths, torch.tensor(1 - group["lr"] * group["weight_decay"])
        self._update(*(sent(each, weights[0].device) for each in given), key=len(weights))

    def _length(self, weight: Tensor) -> float:
        """Of this step, in learning rates."""
        state = self.state[weight]
        if not state:
            state["mean"] = torch.zeros_like(weight)
        if _is_hidden(weight):
            return 0.2 * max(weight.shape) ** 0.5  # as long as Adam's
        if "count" not in state:
            state.update(count=0, variance=torch.zeros_like(weight))
        count = state["count"] = state["count"] + 1
        return _ADAM_RATE * (1 - _ADAM_MEMORY**count) ** 0.5 / (1 - _ADAM_MOMENTUM**count)

    def _apply(self, lengths: Tensor, kept: Tensor) -> None:
        weights = [each for each in self.param_groups[0]["params"] if each.grad is not None]
        torch.nn.utils.clip_grad_norm_(weights, _MAX_NORM)
        matrices = defaultdict(list)
        for weight, length in zip(weights, lengths, strict=True):
            if _is_hidden(weight):
                matrices[weight.shape].append((weight, length))
            else:
                weight.addcmul_(self._adam(weight, weight.grad), length, value=-1)
        for alike in matrices.values():
            updates = torch.stack([self._nesterov(weight, weight.grad) for weight, _ in alike])
            updates = _orthogonalised(updates.to(self._dtype))
            for (weight, length), update in zip(alike, updates, strict=True):
                weight.mul_(kept).addcmul_(update, length, value=-1)

    def _nesterov(self, weight: Tensor, gradient: Tensor) -> Tensor:
        return gradient.lerp(self.state[weight]["mean"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)

    def _adam(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        mean = state["mean"].lerp_(gradient, 1 - _ADAM_MOMENTUM)
        variance = state["variance"].lerp_(gradient.square(), 1 - _ADAM_MEMORY)
        return mean / (variance.sqrt() + 1e-8)


def _is_hidden(weight: Tensor) -> bool:
    return weight.ndim == 2 and min(weight.shape) >= _MIN_SIDE


def _orthogonalised(matrices: Tensor) -> Tensor:
    """(B, m, n) with their singular values brought near to one."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT.contiguous()).mT
    a, b, c = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
