"""Where tensors live."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pfnet_core.errors import PFNetError


def choose_device(name: str = "auto") -> torch.device:
    """The named device; for "auto", CUDA before an Apple GPU before the CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    chosen = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if chosen not in present:
        raise PFNetError(f"There is no device {name!r} here; choose from {', '.join(present)}.")
    return torch.device(chosen)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies it. Where it is emulated, float32 is faster."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def one_thread() -> Iterator[None]:
    """For torch beside other work: its threads wait for each other, so one busy core stalls all."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
