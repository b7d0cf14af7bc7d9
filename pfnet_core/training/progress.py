"""How far a run has come, as its folder tells while it trains. Needs no torch."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.config import Plan

RESCORED = "rescored_best"
"""In the log: the best weights' error on resuming, where it was not what it had been."""

_RECENT_STEPS = 50
_BOOKKEEPING = ("step", "epoch", "seconds", RESCORED)


class Status(Enum):
    TRAINING = "training"
    STOPPING = "stopping"
    STOPPED = "stopped"
    FINISHED = "finished"


@dataclass(frozen=True, eq=False)
class Progress:
    plan: Plan
    status: Status
    step: int
    seconds_a_step: float | None
    curves: dict[str, NDArray[np.float64]]
    """By each name in the log, (2, n): steps and values."""
    rescored: bool
    """Whether it has been validated in two ways, whose errors cannot be compared."""

    @classmethod
    def of(cls, folder: RunFolder) -> "Progress":
        plan, training = Plan.read(folder), folder.is_training()
        rows = folder.read_log()
        step = int(rows[-1]["step"]) if rows else 0
        if training:
            status = Status.STOPPING if folder.stop_file.exists() else Status.TRAINING
        else:
            status = Status.FINISHED if step == plan.steps else Status.STOPPED
        recent = [row["seconds"] for row in rows[-_RECENT_STEPS:]]
        pace = (recent[-1] - recent[0]) / (len(recent) - 1) if len(recent) > 1 else None
        names = dict.fromkeys(name for row in rows for name in row if name not in _BOOKKEEPING)
        curves = {
            name: np.array([(row["step"], row[name]) for row in rows if name in row], float).T
            for name in names
        }
        return cls(plan, status, step, pace, curves, any(RESCORED in row for row in rows))

    @property
    def held_out(self) -> str:
        """The validation error of the weights that it started from, and the lowest since."""
        steps, errors = self.curves.get("val_error", np.empty((2, 0)))
        if self.rescored or len(steps) < 2 or steps[0] != 0:
            return ""
        before, after = errors[0], errors[1:].min()
        figures = f"Held-out error: {before:.2f} before, {after:.2f} after."
        if after < before:
            return figures
        return f"{figures} That is no better, so the best weights are those that it started from."


def smoothed(values: NDArray[np.float64], share: float) -> NDArray[np.float64]:
    """The mean over a trailing window that spans `share` of the curve."""
    window = max(1, round(share * len(values)))
    sums, ends = np.cumsum([0, *values]), np.arange(1, len(values) + 1)
    starts = np.maximum(ends - window, 0)
    return (sums[ends] - sums[starts]) / (ends - starts)
