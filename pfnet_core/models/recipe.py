"""How a model is trained. Needs no torch."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

from pfnet_core.errors import PFNetError
from pfnet_core.sensors.crops import LARGEST_SHARE, SMALLEST_SHARE


@dataclass(frozen=True)
class Recipe:
    """How to train."""

    # Set by hand, since a pydantic that is half loaded before PySide6 fails in Qt's import hook.
    __pydantic_config__: ClassVar = {"use_attribute_docstrings": True}

    epochs: int = 60
    """Passes over the training split, unless minutes or steps are given."""
    data_shares: tuple[float, ...] = ()
    """How often each data set is drawn from, in proportion; by default, by the root of its size."""
    categories: tuple[str, ...] = ()
    """Train on these alone; by default, on all."""
    batch_size: int = 64
    """Shapes in a step."""
    optimizer: Literal["soap", "muon", "adam"] = "soap"
    """SOAP or the cheaper Muon, which both learn more from a step, or the paper's Adam."""
    learning_rate: float = 2e-3
    """The highest rate of the schedule."""
    weight_decay: float = 0.05
    """Decoupled for SOAP and Muon; added to the gradient for Adam, as in the paper."""
    schedule: Literal["linear", "paper", "halve"] = "linear"
    """Warm up, hold, then fall to zero over the last 60%; x 0.2 every 40 epochs; or halve at 50."""
    discriminator: bool = False
    """Add the paper's adversarial loss."""
    extra_part_weight: float = 0.0
    """Add this much more of the part loss, where a model has one."""
    air_weight: float = 0.0
    """Charge this much for points in the air. 20 gives up a little Chamfer error for fewer."""
    scatter_weight: float = 0.0
    """Charge this much for points far from their neighbours. 15 draws a haze into a handle."""
    smallest_crop: float = SMALLEST_SHARE
    """The least share of a shape that a crop removes."""
    largest_crop: float = LARGEST_SHARE
    """The greatest share of a shape that a crop removes."""
    paper_crop_share: float = 0.25
    """The share of crops that are the paper's five. The rest are of any place and size."""
    part_crop_share: float = 0.0
    """The share of shapes that lose a whole part, such as a chair's arms, in place of a crop."""
    hole_jitter: float = 0.12
    """Each hole is off by noise whose deviation per axis is drawn from 0 to this."""
    augment: bool = True
    """Stretch shapes a little along each axis. For any-scan, also mirror and warp them."""
    warp: bool = False
    """Also taper and bend shapes, those of small categories most often. For long runs."""
    balance_categories: bool = True
    """Within a data set, draw categories by the square root of their size, not by their size."""
    mixed_precision: bool = True
    """Compute in bfloat16 on a GPU or a CPU that has it. The weights stay float32."""
    compile: bool = False
    """On CUDA, use torch.compile and TF32, for long runs. Needs Triton and a C compiler."""
    seed: int = 0
    """Decides the first weights and every batch."""

    def check(self) -> None:
        limits = {
            "epochs must be at least 1": self.epochs >= 1,
            "data shares must be above 0": all(0 < each < math.inf for each in self.data_shares),
            "batch size must be at least 2, for batch norm": self.batch_size >= 2,
            "learning rate must be above 0": self.learning_rate > 0,
            "weight decay must not be negative": self.weight_decay >= 0,
            "extra part weight must not be negative": self.extra_part_weight >= 0,
            "air weight must not be negative": self.air_weight >= 0,
            "scatter weight must not be negative": self.scatter_weight >= 0,
            "crops must run from smallest to largest, within 0.02 and 0.9": (
                0.02 <= self.smallest_crop <= self.largest_crop <= 0.9
            ),
            "paper crop share must be from 0 to 1": 0 <= self.paper_crop_share <= 1,
            "part crop share must be from 0 to 1": 0 <= self.part_crop_share <= 1,
            "hole jitter must not be negative": self.hole_jitter >= 0,
            "seed must be from 0 to 2^63": 0 <= self.seed < 2**63,
        }
        for rule, kept in limits.items():
            if not kept:
                raise PFNetError(f"The {rule}.")

    def rate_at(self, step: int, steps: int, epoch: int) -> float:
        """The learning rate of step `step`, counted from 0, in a run of `steps`."""
        if self.schedule == "paper":
            return self.learning_rate * 0.2 ** (epoch // 40)
        if self.schedule == "halve":
            return self.learning_rate / (2 if epoch >= 50 else 1)
        warm_up = min(100, steps // 10 + 1)
        return self.learning_rate * min((step + 1) / warm_up, 1, (1 - step / steps) / 0.6)
