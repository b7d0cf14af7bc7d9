"""How well holes are found."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core.evaluation.protocols import Case
from pfnet_core.models.completion import HoleEstimate

if TYPE_CHECKING:
    from pfnet_core.models.locator.model import Locator

NEAR_ENOUGH = 0.2


@dataclass(frozen=True)
class Located:
    """Distances, not squared, from the estimate to the missing points' centroid."""

    median_error: float
    percent_within: float
    """Of all shapes, those within `NEAR_ENOUGH`."""

    @classmethod
    def of(cls, errors: Sequence[float]) -> "Located":
        return cls(float(np.median(errors)), 100 * float(np.mean(np.less(errors, NEAR_ENOUGH))))

    def __str__(self) -> str:
        within = f"{self.percent_within:.1f}% within {NEAR_ENOUGH}"
        return f"median error {self.median_error:.3f}, {within}"


def location_error(estimate: HoleEstimate, case: Case) -> float:
    return float(np.linalg.norm(estimate.position - case.missing.mean(axis=0)))


def evaluate_locator(locator: "Locator", cases: Iterable[Case]) -> Located:
    return Located.of([location_error(locator.locate(case.partial), case) for case in cases])
