"""Models that need no weights, and workers that need no process."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import torch

from pfnet_core import Pose
from pfnet_core.models.any_scan.model import AnyScanModel
from pfnet_core.models.completion import Candidate, HoleEstimate
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.network import Labelling, Prediction, Predictor
from pfnet_core.ops import gridding
from pfnet_core.scans.posing import stood_on
from workbench.processes import child

FOUND = Pose.with_up("z")
"""The pose that the stub finds for any scan."""
CHAIR, BACK, SEAT, LEG = 4, 12, 13, 14


class Ball(Predictor):
    """Fills any hole with a ball, and takes any shape for a chair with its parts by height."""

    input_size = 256

    def __init__(self, sizes=None, *, segments=False, whole=False):
        super().__init__(None)
        self.config = NetworkConfig(frame_rule="hole")
        self.sizes = sizes or {"coarse": 64, "mid": 128, "fine": 512}
        self.segments, self.regenerates_whole = segments, whole

    def forward(self, cloud, hole):
        generator, levels = torch.Generator().manual_seed(0), {}
        for name, size in self.sizes.items():
            offsets = torch.nn.functional.normalize(
                torch.randn(size, 3, generator=generator), dim=1
            )
            levels[name] = hole[:, None] + 0.2 * offsets
            if self.regenerates_whole:
                levels[name] = torch.cat([levels[name], cloud], dim=1)
        clouds = {"input": cloud, "completed": levels[name]} if self.regenerates_whole else {}
        category = torch.eye(16)[None, CHAIR]
        return Prediction(
            levels,
            (cloud, cloud[:, :64]),
            {name: gridding(each, 32) for name, each in clouds.items()},
            Labelling(category, {n: _parts(each) for n, each in levels.items()}, _parts)
            if self.segments
            else None,
        )


def _parts(points):
    heights = points[..., 1]
    return torch.eye(50)[BACK + (heights < 0.05).long() + (heights < -0.25).long()]


class Finder:
    """A locator that is unsure between two places close together."""

    name = "locator"

    def locate(self, points, *, pose=None, seed=0):
        centre, step = points.mean(axis=0), 0.1 * np.ptp(points, axis=0)
        return HoleEstimate((Candidate(tuple(centre + step), 0.5), Candidate(tuple(centre), 0.4)))


class ScanBall(AnyScanModel):
    """Stands in for any-scan, and records each run of its network in `told.runs`."""

    has_guesses = True

    def __init__(self, told):
        super().__init__("any-scan", Ball(segments=True))
        self.told, self._inner = told, HoleModel(self.name, self.network)

    def propose(self, points, hole=None, *, category=None, pose=None, seed=0):
        self.told.runs.append(pose)
        place = np.mean(points, axis=0) + seed * np.std(points, axis=0) if hole is None else hole
        result = self._inner.complete(points, place, category=category, pose=pose or FOUND)
        confidence = np.linspace(0, 0.99, len(result.points), dtype=np.float32)
        result = replace(result, hole=None if hole is None else result.hole)
        result = replace(result, confidence=confidence, matching_count=len(points) // 2)
        return result.taking(np.arange(0)) if self.told.intact and hole is None else result

    def orient(self, points, *, up=None, seed=0):
        self.told.runs.append(None)
        return FOUND if up is None else stood_on(FOUND, up)

    def judge(self, points, completion):
        return np.full(len(completion.points), 0.5)

    def segment(self, points, **options):
        return self._inner.segment(points, **options)


def stub_loader(load_file):
    """In place of `load_any`, with what the stubs have been told and have done."""
    told = SimpleNamespace(intact=False, runs=[], sizes=None, loaded=[])

    def load(source, device="auto"):
        told.loaded.append(source)
        if source == "locator":
            return Finder()
        if source == "any-scan":
            return ScanBall(told)
        if source == "grjointnet":
            return HoleModel(source, Ball({"sparse": 256, "dense": 768}, segments=True, whole=True))
        if source in ("attention-pyramid", "pfnet", "mirror"):
            return HoleModel(source, Ball(told.sizes, segments=source == "attention-pyramid"))
        return load_file(source, device)

    return load, told


class ThreadChild:
    """Does a worker's jobs in this process, where the stubs are."""

    def __init__(self, name, priority):
        self._thread = None

    def run(self, work, reply):
        def serve():
            child._parent.set(SimpleNamespace(send=lambda message: reply(*message)))
            reply(*child._run(work))

        self._thread = threading.Thread(target=serve, daemon=True)
        self._thread.start()

    def is_alive(self):
        return True

    def kill(self):
        if self._thread:
            self._thread.join()
