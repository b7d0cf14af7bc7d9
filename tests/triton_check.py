"""Run by test_triton in a process of its own, since Triton reads its mode as it loads."""

import sys

import torch
import triton
from triton.backends.compiler import GPUTarget

from pfnet_core import ops
from pfnet_core.ops import triton_kernels as kernels


def interpret():
    torch.manual_seed(0)
    for size, others in [(1, 1), (5, 17), (130, 20)]:
        first, second = (torch.randint(6, (2, each, 3)).float() for each in (size, others))
        planes, count = (first.mT.contiguous(), second.mT.contiguous()), min(others, 3)
        chosen = kernels.farthest(planes[0], torch.zeros(2, dtype=torch.long), 9)
        assert torch.equal(chosen, ops.farthest_indices(first, 9, start=0))
        assert torch.equal(kernels.nearest(*planes), ops.nearest_indices(first, second))
        found = kernels.neighbours(*planes, count)
        assert torch.equal(found, ops.neighbour_indices(first, second, count))


def build():
    types = dict.fromkeys(("planes", "queries", "targets"), "*fp32")
    types |= dict.fromkeys(("starts", "chosen", "found"), "*i64")
    for kernel in (kernels._farthest, kernels._nearest, kernels._neighbours):
        fixed = {name: 16 for name in kernel.arg_names if name in ("rows", "width")}
        signature = {
            n: "constexpr" if n in fixed else types.get(n, "i32") for n in kernel.arg_names
        }
        source = triton.compiler.ASTSource(kernel, signature, fixed)
        assert triton.compile(source, GPUTarget("cuda", 90, 32)).asm["cubin"]


{"interpret": interpret, "build": build}[sys.argv[1]]()
