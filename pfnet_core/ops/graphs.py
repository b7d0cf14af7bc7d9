"""CUDA graphs: thousands of small operations, recorded once and then launched as one."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

ResultT = TypeVar("ResultT")

_WARM_UP_CALLS = 2
"""They compile kernels and create state, which a recording must not."""
_MAX_RECORDINGS = 8


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Any


class Replayed(Generic[ResultT]):
    """A function that is replayed when its tensors are on CUDA, and simply called elsewhere.

    It must not read the device or copy to it, and a replay skips whatever it does in Python. Its
    arguments are tensors, in tuples if need be, and hashable values that each get a recording.
    """

    def __init__(self, function: Callable[..., ResultT]) -> None:
        self._function, self._failed = function, False
        self._recordings: dict[Hashable, _Recording] = {}
        self._calls: Counter[Hashable] = Counter()

    def __call__(self, *arguments: Any, key: Hashable = None) -> ResultT:
        """`key` stands for anything else that the function depends on."""
        leaves = tree_leaves(arguments)
        tensors = [each for each in leaves if isinstance(each, Tensor)]
        if self._failed or not all(each.is_cuda for each in tensors):
            return self._function(*arguments)
        key = key, *((x.shape, x.dtype, x.device) if isinstance(x, Tensor) else x for x in leaves)
        self._calls[key] += 1
        with torch.cuda.device_of(tensors[0]):
            if key not in self._recordings and self._calls[key] > _WARM_UP_CALLS:
                self._record(key, arguments)
            if key not in self._recordings:
                return self._function(*arguments)
            graph, inputs, result = self._recordings[key]
            torch._foreach_copy_(inputs, tensors)
            graph.replay()
        return tree_map_only(Tensor, Tensor.clone, result)

    def forget(self) -> None:
        """Free the recordings' memory."""
        self._recordings.clear()

    def _record(self, key: Hashable, arguments: tuple[Any, ...]) -> None:
        if len(self._recordings) == _MAX_RECORDINGS:
            self.forget()
        graph, held = torch.cuda.CUDAGraph(), tree_map_only(Tensor, Tensor.clone, arguments)
        leaves = tree_leaves(held)
        for generator in (each for each in leaves if isinstance(each, torch.Generator)):
            graph.register_generator_state(generator)
        stream = _side_stream(torch.cuda.current_device())
        try:
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                result = self._function(*held)
        except RuntimeError as error:
            warnings.warn(f"A CUDA graph failed, so this runs slower: {error}", stacklevel=1)
            self._failed = True
            return
        self._recordings[key] = _Recording(
            graph, [x for x in leaves if isinstance(x, Tensor)], result
        )


@cache
def _side_stream(device: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def constant(values: tuple[Any, ...], like: Tensor) -> Tensor:
    """`like.new_tensor(values)`, not to be changed. It is copied once, so a graph may use it."""
    if torch.compiler.is_compiling():
        return like.new_tensor(values)
    return _constant(values, like.dtype, like.device)


@cache
def _constant(values: tuple[Any, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return torch.tensor(values, dtype=dtype, device=device)


def sent(values: Tensor, device: torch.device) -> Tensor:
    """`values` on `device`, without waiting for the work that is queued there."""
    if device.type == "cuda" and values.is_cpu:
        return values.pin_memory().to(device, non_blocking=True)
    return values.to(device)
