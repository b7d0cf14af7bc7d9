"""Several methods' scores on the same questions, their means, and how sure each difference is."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfnet_core.evaluation.conventions import Convention
from pfnet_core.evaluation.pairs import Figures
from pfnet_core.evaluation.protocols import is_view
from pfnet_core.evaluation.report import Report, Score, ViewReport, averaged_categories
from pfnet_core.evaluation.scans import ScanScore
from pfnet_core.evaluation.suite import Key, Setting

AnyScore = Score | ScanScore | Figures

RESAMPLES = 10_000
MIN_RESAMPLED = 10
"""Of fewer shapes, a bootstrap's interval is far too narrow."""
HIGHER_IS_BETTER = ("F-score", "F@.01", "F@.02", "F@.03", "precision", "recall")


class Difference(NamedTuple):
    """In the headline measure: the first method's less the second's."""

    first: str
    second: str
    mean: float
    interval: tuple[float, float] | None
    """Of 95%. None where there are too few shapes."""


@dataclass(frozen=True)
class Scoreboard:
    setting: Setting
    keys: list[Key]
    """The questions that every method has answered."""
    scores: dict[str, list[Any]]
    """By method, an `AnyScore` for each key."""
    convention: Convention | None = None
    is_whole: bool = False
    """Whether these are the questions of a published test, all of them."""
    missing: dict[str, list[Key]] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)

    @cached_property
    def figures(self) -> dict[str, dict[str, NDArray[np.float64]]]:
        """By method and measure, a number for each key: NaN where the measure does not apply."""
        found = {}
        for method, scores in self.scores.items():
            rows = list(map(figures_of, scores))
            names = sorted(dict.fromkeys(name for row in rows for name in row), key=_column_order)
            found[method] = {n: np.array([row.get(n, np.nan) for row in rows]) for n in names}
        return found

    @property
    def measures(self) -> list[str]:
        return list(next(iter(self.figures.values())))

    @property
    def headline(self) -> str:
        """The measure that ranks the methods. Lower is better."""
        own = self.convention and self.convention.headline
        return own if own in self.measures else self.measures[0]

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        """Each one's places in `keys`."""
        places = defaultdict(list)
        for place, key in enumerate(self.keys):
            places[key.entry.category].append(place)
        return dict(places)

    @property
    def averaged(self) -> list[str]:
        """The categories that are in the mean."""
        has_holes = not (self.convention or is_view(self.setting.protocol))
        return averaged_categories(self.categories) if has_holes else list(self.categories)

    def count(self, category: str | None = None) -> int:
        """How many shapes, whatever their number of inputs."""
        names = [category] if category else self.averaged
        return len({self.keys[place].index for name in names for place in self.categories[name]})

    def means(self, method: str, category: str | None = None) -> Figures:
        places = self.categories[category] if category else slice(None)
        means = {}
        for name, values in self.figures[method].items():
            weights = np.isfinite(values) if category else self._weights(values)
            if weights[places].any():
                means[name] = np.average(np.nan_to_num(values[places]), weights=weights[places])
        return {name: float(mean) for name, mean in means.items()}

    @cached_property
    def differences(self) -> list[Difference]:
        """By a paired bootstrap of whole shapes, as one shape's inputs are not independent."""
        shapes = np.unique([key.index for key in self.keys], return_inverse=True)[1]
        found = []
        for first, second in combinations(self.scores, 2):
            gaps = self.figures[first][self.headline] - self.figures[second][self.headline]
            weights = self._weights(gaps)
            sums, totals = np.bincount(shapes, weights * gaps), np.bincount(shapes, weights)
            interval = _bootstrap(sums[totals > 0], totals[totals > 0])
            found.append(Difference(first, second, float(sums.sum() / totals.sum()), interval))
        return found

    def report(self, method: str) -> Report | ViewReport:
        """All that is measured of one method, under a protocol with holes or depth views."""
        scores = self.scores[method]
        shapes = {name: [scores[i] for i in places] for name, places in self.categories.items()}
        if is_view(self.setting.protocol):
            return ViewReport(shapes)
        return Report(shapes, self.setting.category_given)

    def _weights(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        weights = np.zeros(len(values))
        for name in self.averaged:
            known = np.isfinite(values[places := self.categories[name]])
            equal = not self.convention or self.convention.weighs_categories
            weights[places] = known / max(known.sum(), 1) if equal else known
        return weights


def figures_of(score: AnyScore) -> Figures:
    """What several methods are compared on. The first is the headline, but for a benchmark."""
    if isinstance(score, ScanScore):
        return {
            "CD-L1": score.chamfer,
            "precision": score.precision,
            "recall": score.recall,
            "F-score": score.f_score,
            "% worse": score.percent_worse,
        }
    if isinstance(score, Score):
        return {
            "hole": score.hole.total,
            "accuracy": score.hole.to_truth,
            "completeness": score.hole.from_truth,
            "whole": score.whole.total,
            "F@.01": score.f_score_01,
            "F@.02": score.f_score_02,
            "F@.03": score.f_score_03,
            "DCD": score.density_aware,
            "% in air": score.percent_in_air,
            "% lone": score.percent_lone,
        }
    return score


def _column_order(measure: str) -> bool:
    """The difficulties come first, and together."""
    return not measure.startswith("CD-L2 ")


def _bootstrap(sums: NDArray[Any], totals: NDArray[Any]) -> tuple[float, float] | None:
    if len(sums) < MIN_RESAMPLED:
        return None
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    means = [sums[drawn].sum() / totals[drawn].sum() for drawn in draws]
    low, high = np.percentile(means, (2.5, 97.5)).tolist()
    return low, high
