"""Scores of single shapes, and their means."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from pfnet_core.evaluation import published
from pfnet_core.evaluation.metrics import Errors

UNITS = (
    "Errors are mean squared nearest distances x 1000 in the complete shape's unit sphere, "
    "as prediction to truth / truth to prediction."
)


@dataclass(frozen=True)
class Score:
    hole: Errors
    whole: Errors
    """The input and the generated points together, against the complete cloud."""
    f_score_01: float
    """On the hole, at a distance of 0.01."""
    f_score_02: float
    shapes: int = 1

    @classmethod
    def mean(cls, scores: Sequence["Score"]) -> "Score":
        """The unweighted mean."""
        return cls(
            _mean_errors([score.hole for score in scores]),
            _mean_errors([score.whole for score in scores]),
            fmean(score.f_score_01 for score in scores),
            fmean(score.f_score_02 for score in scores),
            sum(score.shapes for score in scores),
        )


@dataclass(frozen=True)
class Report:
    categories: dict[str, Score]

    @property
    def averaged(self) -> list[str]:
        """The categories in the mean: those of the paper's 13 that are here, or else all."""
        return [name for name in self.categories if name in published.HOLE] or [*self.categories]

    @property
    def mean(self) -> Score:
        return Score.mean([self.categories[name] for name in self.averaged])

    def to_dict(self) -> dict[str, Any]:
        return {
            "units": UNITS,
            "mean": asdict(self.mean),
            "mean_is_over": self.averaged,
            "categories": {name: asdict(score) for name, score in self.categories.items()},
        }


def _mean_errors(errors: Sequence[Errors]) -> Errors:
    return Errors(
        fmean(each.to_truth for each in errors), fmean(each.from_truth for each in errors)
    )
