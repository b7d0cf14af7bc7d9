"""The ways that a run fails, each as a sentence that says what to do."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pfnet_core.errors import PFNetError

DIVERGED = (
    "The loss is no longer finite, and the last good checkpoint is kept: start a new run from "
    "this one's weights with a lower learning rate."
)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise PFNetError(
            "The disk is full, and the last checkpoint is kept: free some space, then resume."
        ) from error
    except (MemoryError, RuntimeError) as error:
        # Only CUDA's shortage has a class of its own.
        short = any(
            words in str(error)
            for words in ("allocate memory", "out of memory", "not enough memory")
        )
        if not (short or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise PFNetError(
            "There is not enough memory, and any checkpoint is kept: close other programs and "
            "resume, or start a new run with a smaller batch."
        ) from error
