"""Reading what `torch.save` wrote, without running any code in it."""

from pathlib import Path
from typing import Any

import torch

from pfnet_core.errors import PFNetError


def read_torch_file(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            return torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # the unpickler raises whatever the bytes lead it to
            raise PFNetError(
                f"{path} is cut off, or is not a checkpoint of plain tensors."
            ) from error
