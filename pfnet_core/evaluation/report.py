"""Scores of single shapes, and their means."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from statistics import fmean
from typing import Any, TypeVar, cast

from pfnet_core.evaluation import published
from pfnet_core.evaluation.locating import Located
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.evaluation.scans import NEAR, ScanScore, calibration
from pfnet_core.taxonomy import CATEGORIES

UNITS = (
    "Errors are mean squared nearest distances x 1000 in the complete shape's unit sphere, "
    "as prediction to truth / truth to prediction."
)
VIEW_UNITS = (
    "CD-L1 is the mean nearest distance x 100, of both directions, in the complete shape's unit "
    f"sphere. Precision, recall and F-score are the new points', within {NEAR}."
)


@dataclass(frozen=True)
class PartScore:
    """In percent."""

    input_miou: float
    generated_miou: float
    """A generated point's true part is that of the nearest true point."""
    category_accuracy: float


@dataclass(frozen=True)
class Score:
    hole: Errors
    whole: Errors
    """The input and the generated points together, against the complete cloud."""
    f_score_01: float
    """On the hole, at a distance of 0.01."""
    f_score_02: float
    f_score_03: float
    density_aware: float
    """On the hole."""
    percent_in_air: float
    """Of the generated points, those far from all of the complete shape."""
    percent_lone: float
    """Of the generated points, those far from their neighbours."""
    regenerated: Errors | None = None
    """The last level alone against the complete cloud, where the model regenerates all of it."""
    parts: PartScore | None = None
    location_error: float | None = None
    """From the estimated hole to the true centroid, where none was given."""
    percent_empty: float = 0.0
    """100 if nothing was generated. The hole's error is then 0 / its distance from the input."""


@dataclass(frozen=True)
class Report:
    shapes: dict[str, list[Score]]
    """By category, each shape's score, in the data set's order."""
    category_given: bool = True

    @property
    def categories(self) -> dict[str, Score]:
        return {name: mean_of(scores) for name, scores in self.shapes.items()}

    @property
    def averaged(self) -> list[str]:
        return averaged_categories(self.shapes)

    @property
    def averaged_count(self) -> int:
        return sum(len(self.shapes[name]) for name in self.averaged)

    @property
    def mean(self) -> Score:
        return mean_of([mean_of(self.shapes[name]) for name in self.averaged])

    @property
    def instance_parts(self) -> PartScore | None:
        """The mean over the shapes of all categories."""
        return mean_of([score.parts for scores in self.shapes.values() for score in scores])

    @property
    def class_parts(self) -> PartScore | None:
        """The mean over all categories."""
        return mean_of([score.parts for score in self.categories.values()])

    @property
    def located(self) -> Located | None:
        errors = [score.location_error for scores in self.shapes.values() for score in scores]
        known = [error for error in errors if error is not None]
        return Located.of(known) if known else None

    def to_dict(self) -> dict[str, Any]:
        overall = {
            "instance_parts": self.instance_parts,
            "class_parts": self.class_parts,
            "located": self.located,
        }
        # These two are summed up over all categories instead.
        mean = asdict(self.mean)
        del mean["parts"], mean["location_error"]
        return {
            "units": UNITS,
            "mean": mean | {"shapes": self.averaged_count},
            "mean_is_over": self.averaged,
            "category_given": self.category_given,
            **{name: score and asdict(score) for name, score in overall.items()},
            "categories": {
                name: asdict(score) | {"shapes": len(self.shapes[name])}
                for name, score in self.categories.items()
            },
        }


@dataclass(frozen=True)
class ViewReport:
    shapes: dict[str, list[ScanScore]]
    """By category, each shape's score, in the data set's order."""

    @property
    def categories(self) -> dict[str, ScanScore]:
        return {name: mean_of(scores) for name, scores in self.shapes.items()}

    @property
    def mean(self) -> ScanScore:
        """Unweighted, over all categories."""
        return mean_of([*self.categories.values()])

    @property
    def scores(self) -> list[ScanScore]:
        return [score for scores in self.shapes.values() for score in scores]

    @property
    def summary(self) -> dict[str, Any]:
        """The mean, with the calibration of all points together, as JSON values."""
        return _figures(self.mean, self.scores)

    def to_dict(self) -> dict[str, Any]:
        return {
            "units": VIEW_UNITS,
            "mean": self.summary,
            "mean_is_over": [*self.shapes],
            "categories": {
                name: _figures(mean, self.shapes[name]) for name, mean in self.categories.items()
            },
        }


def averaged_categories(names: Collection[str]) -> list[str]:
    """Those in the mean of errors on a hole: all, but of ShapeNet-Part's 16 the paper's 13."""
    is_the_papers = set(names) == {category.name for category in CATEGORIES}
    return [name for name in names if name in published.HOLE or not is_the_papers]


def _figures(mean: ScanScore, scores: Sequence[ScanScore]) -> dict[str, Any]:
    figures = asdict(mean)
    del figures["banded"], figures["banded_near"]
    return figures | {
        "calibration": calibration(scores),
        "calibration_points": round(sum(score.banded for score in scores)),
        "shapes": len(scores),
    }


Value = TypeVar("Value")


def mean_of(values: Sequence[Value]) -> Value:
    """The unweighted mean of numbers, or of dataclasses field by field. It skips each None."""
    present: list[Any] = [value for value in values if value is not None]
    if not present:
        return values[0]
    kind: Any = type(present[0])
    if not is_dataclass(present[0]):
        return cast(Value, fmean(present))
    return kind(*(mean_of([getattr(each, f.name) for each in present]) for f in fields(kind)))
