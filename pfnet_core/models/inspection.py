"""Looking inside a network as it runs: its stages, and which input points decide its answer."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import TorchFunctionMode

from pfnet_core.geometry import Points
from pfnet_core.models.completion import Completion, Stage
from pfnet_core.models.pfnet.network import PFNet

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

_TRANSFORMER = (
    ("Patches", "encoder.patches", 1, "A small PointNet describes the patch around each token."),
    (
        "Encoder",
        "encoder.blocks",
        1,
        "Tokens attend to those near them and to their mirror images.",
    ),
    ("Seeds", "seeds.blocks", "coarse", "Seeds attend to the tokens, and each block moves them."),
    ("Split", "refiner.split", "mid", "Each seed splits into children."),
    ("Refiner", "refiner", "fine", "Children look at the input near them, and split again."),
)
_STAGES: dict[str, Sequence[tuple[str, str, int | str, str]]] = {
    "AnyScan": _TRANSFORMER,
    "AttentionPyramid": _TRANSFORMER,
    "PFNet": (
        ("Scale 1", "encoder.branches.0", 0, "An MLP on each point, max-pooled over all of them."),
        ("Scale 2", "encoder.branches.1", 1, "The same on fewer points, with weights of its own."),
        ("Scale 3", "encoder.branches.2", 2, "The same on the fewest points."),
        (
            "Trunk",
            "decoder.trunk",
            "",
            "The three vectors are mixed, and narrowed layer by layer.",
        ),
        ("Coarse", "decoder.coarse", "coarse", "The narrowest layer gives the centres."),
        ("Mid", "decoder.mid", "mid", "The layer before it grows children from each centre."),
        ("Fine", "decoder.fine", "fine", "The widest layer grows children from those."),
    ),
    "GRJointNet": (
        ("3D encoder", "volume.downs", "grids", "The points become a grid, which is convolved."),
        ("Bottleneck", "volume.squeeze", "", "One vector for the shape, which names its category."),
        ("3D decoder", "volume.ups", "grids", "Transposed convolutions complete the grid."),
        ("Sparse", "", "sparse", "Reverse gridding draws points from the completed grid."),
        ("Dense", "offsets", "dense", "Each point samples the features around it, and splits."),
    ),
}
"""By network: each stage's name, its module, the scale or level that shows it, and what it does."""


@dataclass(frozen=True, eq=False)
class Influence:
    points: Points
    """Input points, in the caller's coordinates."""
    weights: NDArray[np.floating]
    name: str
    meaning: str


@torch.inference_mode()
def stages(model: "Model") -> list[Stage]:
    """From input to output. A network that is not described here has a stage for each level."""
    network, outputs = model.network, dict[nn.Module, Any]()
    described = _STAGES.get(type(network).__name__, ())
    modules = {path: network.get_submodule(path) for _, path, _, _ in described if path}
    cloud = torch.rand(1, network.input_size, 3, generator=torch.Generator().manual_seed(0)) - 0.5
    with ExitStack() as hooks:
        for module in map(_last, modules.values()):
            hooks.enter_context(
                module.register_forward_hook(lambda each, _, output: outputs.update({each: output}))
            )
        levels = network.eval()(cloud.to(model.device), cloud[:, 0].to(model.device)).levels
    found = [Stage("Input", "Evenly spread points of the input.", 0, (network.input_size, 3))]
    for name, path, shows, about in described or [(n.capitalize(), "", n, "") for n in levels]:
        module = modules.get(path, nn.Identity())
        is_list = isinstance(module, nn.ModuleList)
        output = levels[shows] if shows in levels and not is_list else outputs[_last(module)]
        within = [each for other, each in modules.items() if other.startswith(f"{path}.")]
        size = _size(module) - sum(map(_size, within))
        blocks = len(list(module.children())) if is_list else 1
        parallel = path.startswith("encoder.branches") and bool(shows)
        found.append(Stage(name, about, shows, tuple(output.shape[1:]), blocks, size, parallel))
    return found


@torch.inference_mode()
def influence(model: "Model", completion: Completion, seed: int) -> Influence | None:
    """What decided a point of the first level and its descendants, if that can be told."""
    network, transform = model.network, completion.transform
    hole = np.full(3, np.nan) if completion.hole is None else completion.hole
    given = [
        torch.from_numpy(transform.normalise(each)).float()[None].to(model.device)
        for each in (completion.seen, hole, completion.bounds)
        if each is not None
    ]
    if isinstance(network, PFNet):
        return _survivors(network, given, completion)
    if _STAGES.get(type(network).__name__) is not _TRANSFORMER:
        return None
    with _Attention() as attention, ExitStack() as hooks:
        decoder = network.get_submodule("seeds")
        hooks.enter_context(decoder.register_forward_pre_hook(lambda *_: attention.record(True)))
        hooks.enter_context(decoder.register_forward_hook(lambda *_: attention.record(False)))
        network(*given)
    if not attention.maps:
        return None
    tokens = completion.scales[1]
    weights = torch.cat(attention.maps)[:, :, seed, -len(tokens) :].mean(dim=(0, 1)).cpu().numpy()
    nearest = np.linalg.norm(completion.seen[:, None] - tokens, axis=2).argmin(axis=1)
    meaning = "its seed's share for each patch, over all heads and blocks"
    return Influence(completion.seen, (weights / weights.sum())[nearest], "Attention", meaning)


class _Attention(TorchFunctionMode):
    """Keeps the weights (B, heads, queries, keys) that the fused kernel never returns."""

    def __init__(self) -> None:
        super().__init__()
        self.maps: list[Tensor] = []
        self._recording = False

    def record(self, on: bool) -> None:
        self._recording = on

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._recording and func is scaled_dot_product_attention:
            self.maps.append((args[0] @ args[1].mT * kwargs["scale"]).softmax(dim=-1))
        return func(*args, **(kwargs or {}))


def _survivors(network: PFNet, given: list[Tensor], completion: Completion) -> Influence:
    """PointNet's critical points (Qi et al., 2017). All generated points share them."""
    scales: list[Tensor] = []
    with network.encoder.register_forward_pre_hook(lambda _, inputs: scales.extend(inputs[0])):
        network(*(each.nan_to_num() for each in given))
    winners = [
        points[rows.cpu().numpy()]
        for branch, scale, points in zip(
            network.encoder.branches, scales, completion.scales, strict=True
        )
        for rows in _winners(branch, scale[0])
    ]
    points, counts = np.unique(np.concatenate(winners), axis=0, return_counts=True)
    meaning = "channels that each wins in the pooling; the rest change nothing"
    return Influence(points, counts.astype(float), f"{len(points):,} critical points", meaning)


def _winners(branch: Any, features: Tensor) -> Iterator[Tensor]:
    for depth, (linear, norm) in enumerate(zip(branch.linears, branch.norms, strict=True)):
        features = norm(linear(features)).relu()
        if depth >= branch.first_pooled:
            highest, rows = features.max(dim=0)
            yield rows[highest > 0]


def _last(module: nn.Module) -> nn.Module:
    return module[-1] if isinstance(module, nn.ModuleList) else module


def _size(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
