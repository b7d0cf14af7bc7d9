"""Timing two things fairly, and what comes of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

Work = Callable[[], object]

_TURNS = 5


@dataclass(frozen=True)
class Result:
    work: str
    peer: str
    ours: float
    theirs: float
    at_least: float | None = None
    """The goal for `theirs / ours`."""
    at_most: float | None = None
    """Or the goal for `ours / theirs`."""
    unit: str = "ms"

    @property
    def ratio(self) -> str:
        if self.at_least:
            return f"{self.theirs / self.ours:.1f}× faster"
        return f"{self.ours / self.theirs:.2f}×"

    @property
    def verdict(self) -> str:
        if self.at_least:
            goal, met = f"≥ {self.at_least:g}×", self.theirs >= self.at_least * self.ours
        elif self.at_most:
            goal, met = f"≤ {self.at_most:g}×", self.ours <= self.at_most * self.theirs
        else:
            return ""
        return f"{goal}, {'met' if met else 'missed'}"


def timed(work: Work) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def race(*runners: Work, repeats: int = 5) -> list[float]:
    """Each one's median time. They take turns, so that a slow spell of the machine hits all."""
    times: list[list[float]] = [[] for _ in runners]
    for _ in range(_TURNS):
        for runner, own in zip(runners, times, strict=True):
            runner()  # to fill the caches that the others emptied
            own += [timed(runner) for _ in range(repeats)]
    return [median(own) for own in times]
