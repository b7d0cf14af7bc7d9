"""The any-scan network around a caller's points: stand them up, look several times, and fuse."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
import torch
from numpy.typing import ArrayLike

from pfnet_core import ops
from pfnet_core.cleaning.noise import denoised
from pfnet_core.cleaning.repeats import distinct
from pfnet_core.cleaning.strays import without_strays
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import (
    Frame,
    Indices,
    Points,
    Pose,
    Position,
    Stretch,
    Transform,
    as_position,
)
from pfnet_core.models.any_scan.evidence import Origin
from pfnet_core.models.any_scan.fusion import Fusion
from pfnet_core.models.any_scan.looks import Looks
from pfnet_core.models.any_scan.network import AnyScan
from pfnet_core.models.completion import (
    USUAL_COUNT,
    Completion,
    Confidence,
    Count,
    check_seed,
)
from pfnet_core.models.loading import load_orienter
from pfnet_core.models.model import Model, check_options, first_of
from pfnet_core.models.network import Labelling, Prediction
from pfnet_core.models.orienter.model import Orienter
from pfnet_core.models.orienter.squaring import QUARTER_TURNS
from pfnet_core.models.preparation import checked_cloud, even_sample
from pfnet_core.models.region import matching_count, select
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED, Category, find_category

_POOL = 2048
"""Each look takes its own even sample of so many evenly spread points."""
_MAX_LABELLED = 6000
"""Other points take the part of the nearest of so many."""
_MAX_HOLE_DISTANCE = 5
"""In radii of the scan."""
_LOOKS, _HINTED_LOOKS = 8, 2
_TURNS = np.array([turn * (1, 1, side) for turn in QUARTER_TURNS[[0, 2, 1, 3]] for side in (1, -1)])
"""What each look does to the scan first. The network errs differently in each."""


@dataclass(frozen=True, eq=False)
class _Scan:
    points: Points
    """The caller's, less the strays, the repeats and the noise."""
    pool: Points
    """(`_POOL`, 3) of them, in farthest-point order."""
    transform: Transform


@dataclass(frozen=True, eq=False)
class _Answer:
    """What the network made of a scan, in that scan's transform."""

    scan: _Scan
    hole: Position | None
    prediction: Prediction
    looks: Looks


class AnyScanModel(Model):
    """It takes `hole` and `pose` if they are given, and needs neither. It finds its own frame."""

    network: AnyScan
    scored_count = USUAL_COUNT  # its own thousands would flatter it beside a hole model

    @property
    def has_guesses(self) -> bool:
        return self.network.config.takes_bounds

    @cached_property
    def orienter(self) -> Orienter:
        """What finds the pose: the bundled one, until it is set."""
        return load_orienter(device=str(self.device))

    def complete(
        self,
        points: ArrayLike,
        hole: ArrayLike | None = None,
        *,
        category: str | None = None,
        pose: Pose | None = None,
        count: Count = None,
        frame: Frame | None = None,
        seed: int = 0,
    ) -> Completion:
        check_options(count, pose, frame)
        proposal = self.propose(points, hole, category=category, pose=pose, seed=seed)
        return select(proposal, count, proposal.default_threshold, seed)

    @torch.inference_mode()
    def propose(
        self,
        points: ArrayLike,
        hole: ArrayLike | None = None,
        *,
        category: str | None = None,
        pose: Pose | None = None,
        seed: int = 0,
    ) -> Completion:
        """All the surface that it would add, however unsure, for `select` to choose from."""
        check_seed(seed)
        cloud = checked_cloud(points)
        position = None if hole is None else as_position(hole, "hole")
        chosen = None if category is None else find_category(category)
        scan = self._prepared(cloud, pose, square=position is None)
        plain = self._look(scan, position)
        answer = self._stouter(plain)
        predicted, transform = _predicted(_labelling(plain)), answer.scan.transform
        box, likeliest, fusion = None, None, _fusion(answer)
        if seed and answer.looks.bounds and not fusion.is_intact:
            box = answer.looks.bounds.drawn(seed, transform.normalise(scan.pool))
            answer = self._look(answer.scan, position, box)
            likeliest, fusion = fusion, _fusion(answer)
        new, confidence = fusion.new_surface(settle=self.settles, likeliest=likeliest)
        region, prediction = transform.restore(new), answer.prediction
        samples = max(min(len(scan.points), _POOL) // 3, 2)
        seen, tokens = (transform.restore(first_of(scale)) for scale in prediction.scales)
        result = Completion(
            points=region,
            levels={n: transform.restore(first_of(each)) for n, each in prediction.levels.items()},
            parents={name: above.cpu().numpy() for name, above in prediction.parents.items()},
            seen=seen,
            scales=(seen, tokens),
            frame=transform.frame,
            pose=transform.pose,
            stretch=transform.stretch,
            hole=position,
            confidence=confidence,
            seed=seed * self.has_guesses,
            bounds=None if box is None else transform.restore(box),
            predicted_category=predicted.name if predicted else None,
            matching_count=matching_count(region, scan.pool, len(scan.points), samples),
        )
        if known := chosen or predicted:
            labelling = answer if transform.stretch == Stretch() else plain
            return self._with_parts(result, cloud, labelling, known)
        return result

    def orient(self, points: ArrayLike, *, up: ArrayLike | None = None, seed: int = 0) -> Pose:
        """What its `orienter` makes of `points` (N, 3)."""
        return self.orienter.orient(points, up=up, seed=seed)

    @torch.inference_mode()
    def judge(self, points: ArrayLike, completion: Completion) -> Confidence:
        """Its confidence in the new points that another model has given `points`."""
        fusion, transform = self.fusion(checked_cloud(points), completion.hole, completion.pose)
        return fusion.evidence(transform.normalise(completion.points), Origin.FOREIGN).confidence

    @torch.inference_mode()
    def segment(
        self, points: ArrayLike, *, category: str | None = None, pose: Pose | None = None
    ) -> Indices:
        """`UNLABELLED` throughout for an object of none of the categories."""
        cloud = checked_cloud(points)
        scan = self._prepared(cloud, pose)
        count = _LOOKS if category is None else 1  # all name the category, and the first labels
        labelling = _labelling(self._look(scan, None, count=count))
        chosen = _predicted(labelling) if category is None else find_category(category)
        if chosen is None:
            return np.full(len(cloud), UNLABELLED)
        return self._label(cloud, scan.transform, labelling, chosen)

    @torch.inference_mode()
    def fusion(
        self, points: Points, hole: Position | None, pose: Pose | None
    ) -> tuple[Fusion, Transform]:
        """The evidence for new points in just that pose, with the transform into its frame."""
        answer = self._stouter(self._look(self._prepared(points, pose), hole))
        return _fusion(answer), answer.scan.transform

    def _prepared(self, cloud: Points, pose: Pose | None, *, square: bool = False) -> _Scan:
        check_options(None, pose)
        self.network.eval()
        points = without_strays(cloud)
        points = denoised(points[distinct(points)])
        pool = even_sample(points, _POOL, seed=0)  # so that every guess has the same pose
        if pose is None:
            pose = self.orient(pool)
        elif square:
            pose = self.orienter.squared(pool, pose)
        return _Scan(points, pool, Transform(Frame.of_complete(pool), pose))

    def _look(
        self,
        scan: _Scan,
        hole: Position | None,
        box: Points | None = None,
        count: int | None = None,
    ) -> _Answer:
        """The first look is at the scan as it stands. `box` is in the network's frame."""
        turns = _TURNS[: count or (_LOOKS if hole is None else _HINTED_LOOKS)]
        pool = torch.from_numpy(scan.transform.normalise(scan.pool)).float()[None]
        size = self.network.input_size
        starts = range(0, _POOL, _POOL // _LOOKS)[: len(turns)]
        clouds = torch.cat([ops.farthest_points(pool, size, start) for start in starts])
        hint = np.full(3, np.nan) if hole is None else scan.transform.normalise(hole)
        if np.linalg.norm(hint) > _MAX_HOLE_DISTANCE:
            raise PFNetError("The hole is far from all the points: give it in their coordinates.")
        prediction = self._run(
            (clouds @ torch.from_numpy(turns).float().mT),
            torch.from_numpy(turns @ hint).float(),
            None if box is None else torch.from_numpy(np.sort(box @ turns.mT, axis=1)).float(),
            False,  # not for the loss
        )
        self._check_finite(prediction.levels["fine"].cpu().numpy())
        return _Answer(scan, hole, prediction, Looks.of(prediction, turns))

    def _stouter(self, plain: _Answer) -> _Answer:
        """A slender scan again, made stout: errors of 2% of its radius would double its thickness.

        Its true proportions tell better whether anything is missing, and what its parts are.
        """
        scan = plain.scan
        stretch = Stretch.to_stout(scan.transform.normalise(scan.pool))
        if plain.hole or plain.looks.is_intact or stretch == Stretch():
            return plain
        stout = self._look(replace(scan, transform=replace(scan.transform, stretch=stretch)), None)
        return replace(stout, looks=replace(stout.looks, intact=plain.looks.intact))

    def _with_parts(
        self, result: Completion, cloud: Points, answer: _Answer, category: Category
    ) -> Completion:
        labelling, transform = _labelling(answer), answer.scan.transform
        some = cloud[:: len(cloud) // _MAX_LABELLED + 1]
        clouds = [result.points, some, *result.levels.values()]
        labels = self._label(np.concatenate(clouds), transform, labelling, category)
        parts, input_parts, *by_level = np.split(labels, np.cumsum([*map(len, clouds[:-1])]))
        if len(some) < len(cloud):
            input_parts = input_parts[scipy.spatial.KDTree(some).query(cloud, eps=1, workers=-1)[1]]
        return replace(
            result,
            category=category.name,
            parts=parts,
            input_parts=input_parts,
            level_parts=dict(zip(result.levels, by_level, strict=True)),
        )


def _fusion(answer: _Answer) -> Fusion:
    scan = answer.scan
    points, pool = map(scan.transform.normalise, (scan.points, scan.pool))
    hinted, magnification = answer.hole is not None, scan.transform.stretch.across
    return Fusion(points, pool, answer.looks, hinted=hinted, magnification=magnification)


def _labelling(answer: _Answer) -> Labelling:
    assert answer.prediction.labelling is not None
    return answer.prediction.labelling


def _predicted(labelling: Labelling) -> Category | None:
    """By all the looks together. The last logit stands for none of the categories."""
    return (*CATEGORIES, None)[int(labelling.category.mean(dim=0).argmax())]
