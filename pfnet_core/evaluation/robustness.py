"""How a model's error on the hole grows as its input gets worse, one way at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy

from pfnet_core.datasets import Shape
from pfnet_core.evaluation.protocols import Case, make_case
from pfnet_core.evaluation.report import averaged_categories
from pfnet_core.evaluation.scoring import answer, hole_errors
from pfnet_core.evaluation.table import Table
from pfnet_core.geometry import Crop
from pfnet_core.storage.atomic import replacing

if TYPE_CHECKING:
    from pfnet_core.models.model import Model

_Errors = dict[tuple[str, float, str], float]
"""By corruption, level and model."""

CURVE_SUFFIXES = (".pdf", ".svg", ".png")
UNITS = (
    "The error is CD-L2 x 1000 between the new and the missing points, in the complete shape's "
    "unit sphere, on the crops of the protocol rough. Models are told that the shape is upright."
)


def _noisy(case: Case, deviation: float, rng: np.random.Generator) -> Case:
    return replace(case, partial=case.partial + deviation * rng.normal(size=case.partial.shape))


def _tilted(case: Case, degrees: float, rng: np.random.Generator) -> Case:
    bearing = rng.uniform(0, 2 * np.pi)
    axis = np.array([np.cos(bearing), 0, np.sin(bearing)])
    turn = scipy.spatial.transform.Rotation.from_rotvec(np.radians(degrees) * axis).apply
    return replace(
        case, partial=turn(case.partial), missing=turn(case.missing), hole=turn(case.hole)
    )


def _sparse(case: Case, count: float, rng: np.random.Generator) -> Case:
    # The draw is in random order.
    rows = slice(int(count))
    return replace(case, partial=case.partial[rows], partial_parts=case.partial_parts[rows])


def _cropped(case: Case, percent: float, rng: np.random.Generator) -> Case:
    points, parts = case.complete, np.concatenate([case.partial_parts, case.missing_parts])
    crop = Crop(case.crop.position, round(percent / 100 * len(points)))
    gone = crop.removes(points)
    hole = points[gone].mean(axis=0) + (case.hole - case.missing.mean(axis=0))
    return Case(case.entry, crop, points[~gone], points[gone], hole, parts[~gone], parts[gone])


class Corruption(NamedTuple):
    label: str
    levels: tuple[float, ...]
    """From mild to severe."""
    clean: float
    apply: Callable[[Case, float, np.random.Generator], Case]


CORRUPTIONS = {
    "noise": Corruption("noise (deviation, in radii)", (0, 0.005, 0.01, 0.02, 0.04), 0, _noisy),
    "tilt": Corruption("tilt (degrees)", (0, 10, 20, 45, 90), 0, _tilted),
    "sparsity": Corruption("input points", (1536, 768, 384, 192, 96), 1536, _sparse),
    "missing": Corruption("missing share (%)", (10, 25, 40, 55, 70), 25, _cropped),
}


@dataclass(frozen=True)
class Robustness:
    errors: dict[str, dict[str, list[float]]]
    """By corruption and model, the mean error at each level."""
    shapes: int

    def tables(self, notes: Iterable[str] = ()) -> list[Table]:
        tables = []
        for name, curves in self.errors.items():
            columns = [[f"{error:.3f}" for error in curve] for curve in curves.values()]
            levels = [f"{level:g}" for level in CORRUPTIONS[name].levels]
            rows = list(map(list, zip(levels, *columns, strict=True)))
            bold = {
                (number, column)
                for number, row in enumerate(rows)
                for column in range(1, len(row))
                if len(curves) > 1 and float(row[column]) == min(map(float, row[1:]))
            }
            tables.append(Table([CORRUPTIONS[name].label, *curves], rows, [], 0, bold))
        mean = f"The mean is over {self.shapes:,} shapes, and weighs their categories equally."
        return [*tables[:-1], replace(tables[-1], notes=[UNITS, mean, *notes])]

    def draw(self, path: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(12, 3.2), layout="constrained")
        plots = figure.subplots(1, len(self.errors), sharey=True)
        for plot, (name, curves) in zip(plots, self.errors.items(), strict=True):
            label, levels, *_ = CORRUPTIONS[name]
            for curve, marker in zip(curves.values(), "os^Dv<>p" * len(curves), strict=False):
                plot.plot(levels, curve, marker=marker, markersize=4)
            if name == "sparsity":
                plot.set_xscale("log")
                plot.invert_xaxis()
                plot.set_xticks([], minor=True)
            ticks = [level for level in levels if level != 0.005]  # it would run into 0
            plot.set_xticks(ticks, [f"{level:g}" for level in ticks])
            plot.set_xlabel(label)
            plot.grid(alpha=0.3)
        plots[0].set(ylabel="CD-L2 × 1000 on the hole", ylim=(0, None))
        names = [name.replace("$", r"\$") for name in curves]
        figure.legend(plots[0].lines, names, loc="outside upper center", ncols=6, frameon=False)
        with replacing(path) as temporary:
            figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=200)


def measure_robustness(models: Mapping[str, "Model"], shapes: Iterable[Shape]) -> Robustness:
    by_category = defaultdict[str, list[_Errors]](list)
    for shape in shapes:
        by_category[shape.entry.category].append(_errors_on(shape, models))
    groups = [by_category[name] for name in averaged_categories(by_category)]

    def mean(cell: tuple[str, float, str]) -> float:
        return fmean(fmean(errors[cell] for errors in group) for group in groups)

    errors = {
        name: {model: [mean((name, level, model)) for level in each.levels] for model in models}
        for name, each in CORRUPTIONS.items()
    }
    return Robustness(errors, sum(map(len, groups)))


def _errors_on(shape: Shape, models: Mapping[str, "Model"]) -> _Errors:
    def errors_on(case: Case) -> dict[str, float]:
        return {n: hole_errors(case, answer(each, case).points).total for n, each in models.items()}

    case, found = make_case(shape, "rough", 0), _Errors()
    clean = errors_on(case)
    for name, corruption in CORRUPTIONS.items():
        for level in corruption.levels:
            rng = np.random.default_rng([shape.entry.seed, 3])  # the same draw at every level
            is_clean = level == corruption.clean
            errors = clean if is_clean else errors_on(corruption.apply(case, level, rng))
            found |= {(name, level, model): error for model, error in errors.items()}
    return found
