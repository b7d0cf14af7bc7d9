"""CUDA graphs: thousands of small operations, recorded once and then launched as one."""

import gc
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

ResultT = TypeVar("ResultT")

_WARM_UP_CALLS = 2
"""They compile kernels and create state, which a recording must not."""
_MAX_RECORDINGS = 8
_RECOVERS = torch.__version__ >= "2.13"
"""Before that, a failed capture leaves the allocator unusable, so nothing is recorded."""
_ONE_CAPTURE = threading.Lock()


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Any


class Replayed(Generic[ResultT]):
    """A function that is replayed when its tensors are on CUDA, and simply called elsewhere.

    It must not read the device or copy to it, and a replay skips whatever it does in Python. Its
    arguments are tensors, in tuples if need be, and hashable values that each get a recording.
    Tensors in its result are copies, but those inside other objects last only until the next call.
    """

    def __init__(self, function: Callable[..., ResultT]) -> None:
        self._function, self._failed = function, not _RECOVERS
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
        try:
            with _capturing(graph):
                result = self._function(*held)
        except RuntimeError as error:
            warnings.warn(f"A CUDA graph failed, so this runs slower: {error}", stacklevel=1)
            self._failed = True
            return
        self._recordings[key] = _Recording(
            graph, [x for x in leaves if isinstance(x, Tensor)], result
        )


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph) -> Iterator[None]:
    # A capture that fails stays on its stream, unless something around it puts ours back.
    with _ONE_CAPTURE, torch.cuda.stream(torch.cuda.current_stream()), ExitStack() as afterwards:
        # Collecting another graph would spoil this one.
        gc.collect()
        if gc.isenabled():
            gc.disable()
            afterwards.callback(gc.enable)
        # Or graphs share cuBLAS's workspace, and the first to be freed takes it from the rest.
        torch._C._cuda_clearCublasWorkspaces()
        afterwards.callback(torch._C._cuda_clearCublasWorkspaces)
        stream = _side_stream(torch.cuda.current_device())
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            yield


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
