"""From several guesses at a shape to the surface to add, and how far to trust each point of it.

All clouds are in the network's frame.
"""

from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.geometry import Indices, Points
from pfnet_core.models.any_scan import calibration
from pfnet_core.models.any_scan.mirrors import Mirror, find_mirrors
from pfnet_core.models.any_scan.viewpoint import Viewpoints
from pfnet_core.models.completion import Confidence
from pfnet_core.models.region import spread_indices

Values = NDArray[np.floating]

_MAX_SETTLED, _MIN_FIT_NEIGHBOURS, _FIT_NEIGHBOURS_A_LOOK = 4096, 16, 4
_SPACING_NEIGHBOUR, _MIN_GAP, _MAX_GAP = 6, 0.01, 0.12
_CELL, _FAR = 0.02, 0.3
_MIN_POINTS = 16
_VOUCHED = 0.06
"""Where the looks pass this near, they hold that something is missing."""


class Guesses(NamedTuple):
    """What the network says in each of K looks at a scan."""

    points: Points
    """(K, n, 3): the fine level."""
    on_surface: Values
    """(K, n) logits, as `Leaves` has them."""
    unmeasured: Values
    intact: Values
    """(K,) logits that nothing is missing."""


class Origin(IntEnum):
    NETWORK = 0
    MIRROR = 1
    FOREIGN = 2
    """Another model."""


class Evidence(NamedTuple):
    """What speaks for and against each of some points."""

    origin: Indices
    on_surface: Values
    """The looks' mean logit beside it."""
    unmeasured: Values
    to_looks: Values
    """The mean distance at which they pass."""
    to_scan: Values
    spacing: Values
    """Of the scan, where it is nearest."""
    to_images: Values
    """(mirrors, n)."""
    exposure: Values


class Fusion:
    def __init__(self, scan: Points, pool: Points, guesses: Guesses, *, hinted: bool) -> None:
        """`pool` is an even sample of `scan`."""
        self._pool, self._guesses, self._hinted = pool, guesses, hinted
        self._scan = scipy.spatial.KDTree(scan, balanced_tree=False)
        self._looks = [scipy.spatial.KDTree(each) for each in guesses.points]
        # A hint overrules the sensor, which may have missed a dark or shiny part.
        self._viewpoints = None if hinted else Viewpoints.of(scan)

    def new_surface(self, *, settle: bool) -> tuple[Points, Confidence]:
        """Evenly spread points with their confidence. None, if the scan looks complete."""
        points, evidence = self.candidates(settle=settle)
        confidence = self._confidence(evidence)
        if self._hinted:
            kept = self.is_new(evidence)
            if kept.sum() < _MIN_POINTS:  # the caller says that something is missing there
                kept = evidence.origin == Origin.NETWORK
        else:
            kept = self.is_new(evidence) & self._is_useful(evidence, confidence)
            if kept.sum() < _MIN_POINTS or self._guesses.intact.mean() > calibration.INTACT_LOGIT:
                kept[:] = False
        points, confidence = points[kept], confidence[kept]
        surest = np.argsort(-confidence, kind="stable")
        cells = np.floor(points[surest] / _CELL).astype(int) @ (1, 2**10, 2**20)
        even = surest[np.unique(cells, return_index=True)[1]]
        return points[even], confidence[even]

    def confidence(self, points: Points, origin: Origin) -> Confidence:
        """The chance that each of `points` is on the true surface."""
        return self._confidence(self.evidence(points, np.full(len(points), origin)))

    def candidates(self, *, settle: bool) -> tuple[Points, Evidence]:
        """The network's points, and if they `settle`, the scan's mirror images too."""
        own = self._settled if settle else self._guesses.points[0].astype(float)
        images = [each.image[np.greater(*self._gaps(each.image))] for each in self._mirrors]
        points = np.concatenate([own, *images] if settle else [own])
        origin = np.where(np.arange(len(points)) < len(own), Origin.NETWORK, Origin.MIRROR)
        return points, self.evidence(points, origin)

    def features(self, evidence: Evidence) -> dict[str, Values]:
        """By the names of `calibration.WEIGHTS`."""
        ones, mirrored = np.ones(len(evidence.origin)), evidence.origin == Origin.MIRROR
        qualities = np.array([each.quality for each in self._mirrors]).reshape(-1, 1)
        on_images = qualities * np.exp(-((evidence.to_images / 0.02) ** 2))
        beside = qualities * np.interp(evidence.to_images, (0.02, 0.04, 0.1, 0.14), (0, 1, 1, 0))
        disagreement = np.log(evidence.to_looks / 0.04 + 0.25)
        return {
            "one": ones,
            "hinted": ones * self._hinted,
            "foreign": ones * (evidence.origin == Origin.FOREIGN),
            "mirrored": ones * mirrored,
            "on_surface": evidence.on_surface,
            "unmeasured": evidence.unmeasured.clip(-4, 4),
            "disagreement": disagreement * ~mirrored,
            "mirrored_disagreement": disagreement * mirrored,
            "remoteness": np.log(evidence.to_scan / 0.04 + 0.25),
            "on_image": on_images.max(axis=0, initial=0),
            "on_more_images": on_images.sum(axis=0) - on_images.max(axis=0, initial=0),
            "beside_image": beside.max(axis=0, initial=0),
            "exposure": evidence.exposure,
        }

    def _confidence(self, evidence: Evidence) -> Confidence:
        terms = (calibration.WEIGHTS[name] * each for name, each in self.features(evidence).items())
        return scipy.special.expit(sum(terms))

    def evidence(self, points: Points, origin: Indices) -> Evidence:
        to_looks, on_surface, unmeasured = self._opinions(points)
        trees = (scipy.spatial.KDTree(each.image) for each in self._mirrors)
        to_images = [tree.query(points, distance_upper_bound=_FAR)[0] for tree in trees]
        return Evidence(
            origin,
            on_surface,
            unmeasured,
            to_looks,
            *self._gaps(points),
            to_images=np.minimum(to_images, _FAR).reshape(-1, len(points)),
            exposure=self._exposure(points, on_surface),
        )

    def is_new(self, evidence: Evidence) -> NDArray[np.bool_]:
        """No object is quite symmetric, so beside measured surface an image needs the network.

        Not so in a single view, where the backs of thin parts are missing everywhere.
        """
        vouched = (evidence.to_looks < _VOUCHED) | (evidence.origin == Origin.NETWORK)
        if not self._hinted:
            vouched |= (evidence.to_scan > _VOUCHED + evidence.spacing) | bool(self._viewpoints)
        return vouched & (evidence.to_scan > evidence.spacing)

    def _is_useful(self, evidence: Evidence, confidence: Confidence) -> NDArray[np.bool_]:
        """A doubtful point is better than an open side, but only blurs a surface that is known."""
        trusted = np.array([each.quality > 0.5 for each in self._mirrors], bool)
        to_images = evidence.to_images[trusted].min(axis=0, initial=np.inf)
        mirrored = evidence.origin == Origin.MIRROR
        gaps = np.where(mirrored, evidence.to_scan + 0.05, np.minimum(evidence.to_scan, to_images))
        needed = calibration.NEEDED_AT_SURFACE * np.exp(-gaps / calibration.NEEDED_REACH)
        agreed = evidence.to_looks < 0.04 + 0.1 * evidence.to_scan
        # A convex front has a back, however unsure its place.
        convex = bool(self._viewpoints and self._viewpoints.is_convex)
        return (confidence > needed) & (mirrored | agreed | convex)

    def _opinions(self, points: Points) -> tuple[Values, Values, Values]:
        """The looks' mean distance from each of `points`, and their mean logits there."""
        gaps, nearest = map(np.array, zip(*(t.query(points) for t in self._looks), strict=True))
        on_surface, unmeasured = (
            np.take_along_axis(each, nearest, axis=1).mean(axis=0)
            for each in (self._guesses.on_surface, self._guesses.unmeasured)
        )
        return gaps.mean(axis=0), on_surface, unmeasured

    def _exposure(self, points: Points, on_surface: Values) -> Values:
        """Where the network is sure, the sensor is overruled: a hole in a shell looks the same."""
        if not self._viewpoints:
            return np.zeros(len(points))
        return self._viewpoints.exposure(points) * np.interp(on_surface, (0, 0.8), (1, 0))

    def _gaps(self, points: Points) -> tuple[Values, Values]:
        """The distance to the scan, and how far the scan's own surface reaches from there."""
        gaps, nearest = self._scan.query(points, eps=0.3)
        spacing = self._scan.query(self._scan.data[nearest], [_SPACING_NEIGHBOUR])[0][:, 0]
        return gaps, spacing.clip(_MIN_GAP, _MAX_GAP)

    @cached_property
    def _settled(self) -> Points:
        """An even choice of the looks' points, each moved onto the plane that they lie around."""
        haze = self._guesses.points.reshape(-1, 3).astype(float)
        points = haze[spread_indices(haze, min(len(haze) // 2, _MAX_SETTLED))]
        neighbours = max(_FIT_NEIGHBOURS_A_LOOK * len(self._looks), _MIN_FIT_NEIGHBOURS)
        around = haze[scipy.spatial.KDTree(haze).query(points, neighbours)[1]]
        middle = around.mean(axis=1)
        around -= middle[:, None]
        normals = np.linalg.eigh(around.mT @ around)[1][..., 0]
        return points + normals * np.einsum("nx,nx->n", middle - points, normals)[:, None]

    @cached_property
    def _mirrors(self) -> list[Mirror]:
        """Found with the points on which the looks agree, and which the sensor would not see."""
        if self._hinted:  # they add little to one hole, and would take most of a drag's time
            return []
        guess = self._settled
        to_looks, on_surface, _ = self._opinions(guess)
        likely = (to_looks < 0.07) & (self._exposure(guess, on_surface) < 0.5)
        mirrors = find_mirrors(self._pool, guess[likely])
        # A false plane through a flat top overlaps well too, but puts the rest in plain sight.
        probes = [each.image[:256] for each in mirrors]
        exposed = np.array([self._exposure(at, self._opinions(at)[1]).mean() for at in probes])
        credit = np.interp(exposed - exposed.min(initial=1), (0.03, 0.09), (1, 0))
        judged = [Mirror(m.image, m.quality * c) for m, c in zip(mirrors, credit, strict=True)]
        best = max((each.quality for each in judged), default=1)
        return [each for each in judged if each.quality > calibration.MIN_MIRROR_SHARE * best]
