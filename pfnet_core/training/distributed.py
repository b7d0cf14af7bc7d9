"""The processes that torchrun starts for one run. A lone process is a team of one."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from pfnet_core.ops import choose_device


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    """Rank 0 leads: it alone reads and writes the run folder."""
    size: int = 1

    def ddp(self, module: nn.Module) -> nn.Module:
        """`module`, with its gradients averaged over the team."""
        if self.size == 1:
            return module
        # A loss may leave heads out until a later epoch. The leader's batch-norm statistics count.
        return DistributedDataParallel(module, find_unused_parameters=True, broadcast_buffers=False)

    def mean(self, values: Tensor) -> Tensor:
        if self.size > 1:
            values = values.clone()
            distributed.all_reduce(values)
        return values / self.size

    def any(self, flag: bool) -> bool:
        return bool(self.mean(torch.tensor(float(flag), device=self.device)) > 0)

    def broadcast(self, state: dict[str, Any]) -> dict[str, Any]:
        """The leader's `state`, in every process, so that the others need no shared disk."""
        if self.size == 1:
            return state
        torch.save(state, stream := io.BytesIO())
        data = torch.frombuffer(stream.getbuffer(), dtype=torch.uint8).to(self.device)
        distributed.broadcast(length := torch.tensor(len(data), device=self.device), 0)
        if self.rank == 0:
            distributed.broadcast(data, 0)
            return state
        distributed.broadcast(data := data.new_empty(int(length)), 0)
        return torch.load(io.BytesIO(data.cpu().numpy().data), "cpu", weights_only=True)


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
