"""Muon (Jordan et al., 2024): momentum, orthogonalised for each weight matrix."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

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
        self._dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            rate, matrices = group["lr"], defaultdict(list)
            torch.nn.utils.clip_grad_norm_(group["params"], _MAX_NORM)
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if weight.ndim == 2 and min(weight.shape) >= _MIN_SIDE:
                    matrices[weight.shape].append(weight)
                else:
                    weight.sub_(self._adam(weight, weight.grad), alpha=_ADAM_RATE * rate)
            for shape, weights in matrices.items():
                updates = torch.stack([self._nesterov(each, each.grad) for each in weights])
                updates = _orthogonalised(updates.to(self._dtype))
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - rate * group["weight_decay"])
                    weight.sub_(update, alpha=0.2 * max(shape) ** 0.5 * rate)  # as long as Adam's

    def _nesterov(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            state["mean"] = torch.zeros_like(weight)
        return gradient.lerp(state["mean"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)

    def _adam(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:
            state.update(count=0, mean=torch.zeros_like(weight), variance=torch.zeros_like(weight))
        count = state["count"] = state["count"] + 1
        mean = state["mean"].lerp_(gradient, 1 - _ADAM_MOMENTUM)
        variance = state["variance"].lerp_(gradient.square(), 1 - _ADAM_MEMORY)
        correction = (1 - _ADAM_MEMORY**count) ** 0.5 / (1 - _ADAM_MOMENTUM**count)
        return correction * mean / (variance.sqrt() + 1e-8)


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
