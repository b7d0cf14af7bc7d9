"""Making batches ahead of time, on the cores that a GPU leaves idle."""

import gc
import os
import shutil
import sys
from collections.abc import Generator
from typing import Any, cast

import torch
from torch.utils.data import DataLoader

from pfnet_core.training.batches import Batch, Batches

_MAX_WORKERS = 16
_BATCHES_A_WORKER = 4
"""In shared memory: two that wait, and as many again to spare."""


def feed(batches: Batches, steps: range, device: torch.device) -> Generator[Batch, None, None]:
    """The batches of `steps`, in order. They are the same however many processes make them."""
    workers = _spare_cores(device)
    if workers:
        # Making a batch here also lets the workers inherit the compiled loops.
        cloud, _, truth = batches[steps.start]
        needed = _BATCHES_A_WORKER * sum(tensor.nbytes for tensor in (cloud, *truth))
        workers = min(workers, shutil.disk_usage("/dev/shm").free // needed)  # Docker's is tiny
    if not workers:
        yield from map(batches.__getitem__, steps)
        return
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


def _spare_cores(device: torch.device) -> int:
    # Elsewhere processes do not fork safely, and each would need its own copy of the shapes.
    if device.type == "cpu" or sys.platform != "linux":
        return 0
    return min(torch.get_num_threads() - 1, _MAX_WORKERS)
