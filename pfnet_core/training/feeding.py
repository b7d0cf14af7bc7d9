"""Making batches ahead of time, on the cores that a GPU leaves idle."""

import gc
import os
import sys
from collections.abc import Generator
from typing import Any, cast

import torch
from torch.utils.data import DataLoader

from pfnet_core.training.batches import Batch, Batches

_MOST_WORKERS = 16


def feed(batches: Batches, steps: range, device: torch.device) -> Generator[Batch, None, None]:
    """The batches of `steps`, in order. They are the same however many processes make them."""
    workers = _worker_count(device)
    if not workers:
        yield from map(batches.__getitem__, steps)
        return
    batches[steps.start]  # so that the workers inherit the compiled loops
    gc.collect()  # a worker that freed CUDA garbage would crash
    yield from DataLoader(
        cast(Any, batches),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        pin_memory=device.type == "cuda",
        multiprocessing_context="fork",
        # Ctrl+C is meant for the trainer, which needs its workers until it has saved.
        worker_init_fn=lambda _: os.setpgrp(),
    )


def _worker_count(device: torch.device) -> int:
    # Elsewhere processes do not fork safely, and each would need its own copy of the shapes.
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    return min(torch.get_num_threads() - 1, _MOST_WORKERS)
