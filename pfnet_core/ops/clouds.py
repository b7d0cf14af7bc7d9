"""What the operations ask of a batch of clouds."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pfnet_core.errors import PFNetError


def check_clouds(*batches: Tensor) -> None:
    """Refuse what the compiled loops, which check no bounds, cannot take."""
    for clouds in batches:
        if clouds.ndim != 3 or clouds.shape[1] == 0 or clouds.shape[2] != 3:
            raise PFNetError(f"Expected clouds of shape (B, N, 3), got {tuple(clouds.shape)}.")
        if len(clouds) != len(batches[0]):
            raise PFNetError(f"Expected {len(batches[0])} clouds, got {len(clouds)}.")


def has_kernel(*batches: Tensor) -> bool:
    return all(clouds.is_cpu and clouds.dtype == torch.float32 for clouds in batches)


def as_planes(clouds: Tensor) -> NDArray[np.float32]:
    """(B, N, 3) as the kernels' (B, 3, N)."""
    return clouds.detach().transpose(1, 2).contiguous().numpy()
