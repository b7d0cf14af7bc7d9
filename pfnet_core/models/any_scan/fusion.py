"""From several guesses at a shape to the surface to add, and how far to trust each point of it.

All clouds are in the network's frame.
"""

from functools import cached_property

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Mask, Values, dot, principal_axes
from pfnet_core.models.any_scan import calibration
from pfnet_core.models.any_scan.evidence import Evidence, Origin
from pfnet_core.models.any_scan.looks import Looks
from pfnet_core.models.any_scan.mirrors import Mirror, find_mirrors
from pfnet_core.models.any_scan.primitives.choice import find_primitive
from pfnet_core.models.any_scan.primitives.sample import Primitive
from pfnet_core.models.any_scan.viewpoint import Viewpoints
from pfnet_core.models.completion import Confidence

_SPACING_NEIGHBOUR, _MIN_GAP, _MAX_GAP = 6, 0.01, 0.12
_CELL, _FAR = 0.02, 0.3
_MIN_POINTS = 16
_VOUCHED = 0.06
"""Where the looks pass this near, they hold that something is missing."""
_PLANE_NEIGHBOURS = 16
_MIN_SEAM = 0.025
"""Nearer than this to a known point, there is no gap to fill."""
_MAX_RISE = 0.6
"""The sine of the steepest way from a point to a surface that it continues."""


class Fusion:
    def __init__(
        self, scan: Points, pool: Points, looks: Looks, *, hinted: bool, magnification: float = 1
    ) -> None:
        """`pool` is an even sample of `scan`."""
        self._pool, self._looks, self._hinted = pool, looks, hinted
        self._magnification = magnification
        self._scan = scipy.spatial.KDTree(scan, balanced_tree=False)
        # A hint overrules the sensor, which may have missed a dark or shiny part.
        self._viewpoints = None if hinted else Viewpoints.of(scan)

    @property
    def is_intact(self) -> bool:
        return not self._hinted and self._looks.is_intact

    def new_surface(
        self, *, settle: bool, likeliest: "Fusion | None" = None
    ) -> tuple[Points, Confidence]:
        """Evenly spread points with their confidence. There are none if the scan looks complete.

        Looks that were told a box take it for certain. The `likeliest`, which were not, then say
        whether anything is missing, and have half the say in the confidence.
        """
        if (likeliest or self).is_intact:
            return np.empty((0, 3)), np.empty(0)
        points, evidence = self.candidates(settle=settle)
        confidence = evidence.confidence
        if self._hinted:
            kept = self.is_new(evidence)
            if kept.sum() < _MIN_POINTS:  # the caller says that something is missing there
                kept = evidence.origin == Origin.NETWORK
        else:
            new = self.is_new(evidence)
            kept = new & self._is_useful(evidence, confidence)
            kept |= new & self._continues(points, evidence, kept)
            kept &= kept.sum() >= _MIN_POINTS
        points, confidence = points[kept], confidence[kept]
        if likeliest:
            untold = likeliest.evidence(points, evidence.origin[kept])
            confidence = (confidence + untold.confidence) / 2
        surest = np.argsort(-confidence, kind="stable")
        cells = np.floor(points[surest] / _CELL).astype(int) @ (1, 2**10, 2**20)
        even = surest[np.unique(cells, return_index=True)[1]]
        return points[even], confidence[even]

    def candidates(self, *, settle: bool) -> tuple[Points, Evidence]:
        """The network's points, and if they `settle`, what the scan's own regularity adds."""
        clouds = {Origin.NETWORK: self._looks.points[0].astype(float)}
        if settle:
            clouds = {
                Origin.NETWORK: self._looks.settled,
                Origin.MIRROR: np.concatenate([np.empty((0, 3)), *self._images]),
            }
            if primitive := self._primitive:
                clouds = {key: each[~primitive.replaces(each)] for key, each in clouds.items()}
                clouds[Origin.PRIMITIVE] = self._up_to_the_rim(primitive.points)
        points = np.concatenate([*clouds.values()])
        return points, self.evidence(points, np.repeat([*clouds], [*map(len, clouds.values())]))

    def evidence(self, points: Points, origin: Indices | Origin) -> Evidence:
        to_looks, on_surface, unmeasured = self._looks.opinions(points)
        trees = (scipy.spatial.KDTree(each) for each in self._images)
        to_images = [tree.query(points, distance_upper_bound=_FAR)[0] for tree in trees]
        return Evidence(
            self._hinted,
            self._magnification,
            np.broadcast_to(origin, len(points)),
            to_looks,
            on_surface,
            unmeasured,
            *self._gaps(points),
            to_images=np.minimum(to_images, _FAR).reshape(len(to_images), len(points)),
            qualities=np.reshape([each.quality for each in self._mirrors], (-1, 1)),
            exposure=self._exposure(points, on_surface) * self._sensors_say(to_looks, on_surface),
        )

    def is_new(self, evidence: Evidence) -> Mask:
        """No object is quite symmetric, so beside measured surface an image needs the network.

        Not so in a single view, where the backs of thin parts are missing everywhere.
        """
        vouched = (evidence.to_looks < _VOUCHED) | (evidence.origin == Origin.NETWORK)
        if not self._hinted:
            vouched |= (evidence.to_scan > _VOUCHED + evidence.spacing) | bool(self._viewpoints)
        clear = vouched & (evidence.to_scan > evidence.spacing)
        return clear | (evidence.origin == Origin.PRIMITIVE)  # those are cut to the rim already

    def _is_useful(self, evidence: Evidence, confidence: Confidence) -> Mask:
        """A doubtful point is better than an open side, but only blurs a surface that is known."""
        trusted, copied = evidence.qualities[:, 0] > 0.5, evidence.is_copied
        to_images = evidence.to_images[trusted].min(axis=0, initial=np.inf)
        gaps = np.where(copied, evidence.to_scan + 0.05, np.minimum(evidence.to_scan, to_images))
        needed = calibration.NEEDED_AT_SURFACE * np.exp(-gaps / calibration.NEEDED_REACH)
        blurs = np.interp(
            evidence.to_scan, (0, calibration.OPEN_SIDE), calibration.MAX_DISAGREEMENTS
        )
        agreed = evidence.to_looks < blurs * self._looks.blur
        return (confidence > needed) & (agreed | (evidence.origin == Origin.PRIMITIVE))

    def _continues(self, points: Points, evidence: Evidence, kept: Mask) -> Mask:
        """Which others lie past the edge of the scan or the `kept`, where they blur nothing."""
        guessed = evidence.origin == Origin.NETWORK
        result = guessed & ~kept & (evidence.to_looks < calibration.MAX_JOINING * self._looks.blur)
        if guessed.sum() < _PLANE_NEIGHBOURS or not result.any():
            return np.zeros_like(kept)
        asked, guess = points[result], points[guessed]
        patches = guess[scipy.spatial.KDTree(guess).query(asked, _PLANE_NEIGHBOURS)[1]]
        known = np.concatenate([self._pool, points[kept]])
        gaps, nearest = scipy.spatial.KDTree(known).query(asked)
        rises = np.abs(dot(known[nearest] - asked, principal_axes(patches)[1][..., 0]))
        result[result] = (gaps > _MIN_SEAM) & (gaps < _MAX_GAP) & (rises < _MAX_RISE * gaps)
        return result

    def _up_to_the_rim(self, surface: Points) -> Points:
        """An exact surface joins the scan with no strip between, and leaves its small gaps."""
        gaps, spacing = self._gaps(surface)
        to_missing = scipy.spatial.KDTree(surface[gaps > 1.3 * spacing]).query(
            surface, distance_upper_bound=_MAX_GAP
        )[0]
        return surface[(gaps > spacing / 2) & (to_missing < spacing)]

    def _exposure(self, points: Points, on_surface: Values) -> Values:
        """Where the network is sure, the sensor counts less: a hole in a shell looks the same."""
        if not self._viewpoints:
            return np.zeros(len(points))
        return self._viewpoints.exposure(points) * np.interp(on_surface, (0, 0.8), (1, 0.3))

    def _sensors_say(self, to_looks: Values, on_surface: Values) -> Values:
        """0 where the looks agree on a surface: something in front may have hidden it."""
        apart = np.interp(to_looks / self._looks.blur, calibration.SHADOW_DISAGREEMENTS, (0, 1))
        return np.maximum(apart, np.interp(on_surface, calibration.SHADOW_LOGITS, (1, 0)))

    def _gaps(self, points: Points) -> tuple[Values, Values]:
        """The distance to the scan, and how far the scan's own surface reaches from there."""
        gaps, nearest = self._scan.query(points, eps=0.3)
        spacing = self._scan.query(self._scan.data[nearest], [_SPACING_NEIGHBOUR])[0][:, 0]
        return gaps, spacing.clip(_MIN_GAP, _MAX_GAP)

    @cached_property
    def _primitive(self) -> Primitive | None:
        if self._hinted:
            return None
        return find_primitive(self._scan.data, self._pool, self._looks.settled)

    @cached_property
    def _images(self) -> list[Points]:
        """What each mirror adds. Where it only repeats a slab's front, the back is still open."""
        return [m.image[np.greater(*self._gaps(m.image))] for m in self._mirrors]

    @cached_property
    def _mirrors(self) -> list[Mirror]:
        """Found with the points on which the looks agree, and which the sensor would not see."""
        if self._hinted:  # they add little to one hole, and would take most of a drag's time
            return []
        guess = self._looks.settled
        to_looks, on_surface, _ = self._looks.opinions(guess)
        likely = (to_looks < 0.07) & (self._exposure(guess, on_surface) < 0.5)
        mirrors = find_mirrors(self._pool, guess[likely])
        # A false plane through a flat top overlaps well too, but puts the rest in plain sight.
        probes = [each.image[:256] for each in mirrors]
        exposed = np.array(
            [self._exposure(at, self._looks.opinions(at)[1]).mean() for at in probes]
        )
        credit = np.interp(exposed - exposed.min(initial=1), (0.03, 0.09), (1, 0))
        judged = [Mirror(m.image, m.quality * c) for m, c in zip(mirrors, credit, strict=True)]
        best = max((each.quality for each in judged), default=1)
        return [each for each in judged if each.quality > calibration.MIN_MIRROR_SHARE * best]
