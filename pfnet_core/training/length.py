"""Turning a time budget into a number of steps."""

import copy
import sys
import time
from contextlib import closing
from itertools import islice

import torch

from pfnet_core.training.batches import Batches
from pfnet_core.training.feeding import feed
from pfnet_core.training.learner import Learner
from pfnet_core.training.team import Team

_WARM_UP_STEPS = 3
_LONGEST_TRIAL_SECONDS = 20


def steps_in(minutes: float, batches: Batches, device: torch.device) -> int:
    """How many steps fit, judged by training a copy of the network for a twentieth of the time."""
    learner = Learner(copy.deepcopy(batches.network), batches.recipe, Team(device))
    trial_seconds = min(60 * minutes / 20, _LONGEST_TRIAL_SECONDS)
    with closing(feed(batches, range(sys.maxsize), device)) as supply:
        for batch in islice(supply, _WARM_UP_STEPS):
            learner.step(batch, epoch=0, rate=0.0)
        started, elapsed, steps = time.perf_counter(), 0.0, 0
        while elapsed < trial_seconds:
            learner.step(next(supply), epoch=0, rate=0.0)
            steps, elapsed = steps + 1, time.perf_counter() - started
    return max(1, round(60 * minutes * steps / elapsed))
