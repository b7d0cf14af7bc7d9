"""What a document leaves for the model, and what it knows to be missing."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pfnet_core import Crop, PFNetError, Pose
from pfnet_core.datasets import SAMPLES
from pfnet_core.evaluation.scans import NEAR, gaps
from pfnet_core.formats import AmbiguousColumnsError
from pfnet_core.geometry import Points, as_position
from pfnet_core.geometry.fields import NORMAL, has_numbers
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models import MIN_POINTS
from workbench.state import palette
from workbench.state.document import Cut, Document, ShapeName
from workbench.state.jobs import holding
from workbench.state.layers import ACCEPTED, INPUT, MISSING, TRUE_PART, TRUTH, Layer, Layers
from workbench.state.result import Sample

_SPLITS = {"train": "training", "val": "validation", "test": "test"}


@dataclass(frozen=True, eq=False)
class Spoiled:
    partial: holding.Scan
    missing: Layer | None
    truth: Layer | None
    """The complete object, where more is missing than the cuts took."""
    holes: list[Points]
    """The centre of what each cut took."""

    def layers(self) -> Layers:
        scan, new = self.partial, self.partial.generated
        given = scan.layer[~new] if new.any() else _copy(scan.layer)
        layers = {INPUT: replace(given, about="The points that the model is given", visible=True)}
        if self.missing:
            about = "The true points that the input lacks"
            missing = _copy(self.missing)
            layers[MISSING] = replace(missing, about=about, colour=palette.MISSING, natural="")
        if new.any():
            about, colour = "New points that have been accepted", palette.LEVELS[1]
            layers[ACCEPTED] = replace(
                scan.layer[new], about=about, colour=colour, natural="", visible=True
            )
        if self.truth:
            layers[TRUTH] = replace(_copy(self.truth), about="The complete object")
        return layers

    def normals(self) -> Layers:
        cloud, size = self.partial.cloud, self.partial.frame.radius
        if not has_numbers(cloud.fields, NORMAL):
            return {}
        vectors = 0.06 * size * np.nan_to_num(np.column_stack([cloud.fields[n] for n in NORMAL]))
        about = "The file's normals"
        layer = Layer(cloud.points, palette.SELECTED, 0.003 * size, about, vectors=vectors)
        return {"normals": layer}


def load(document: Document) -> Sample | AmbiguousColumnsError:
    """Ambiguous columns are a question for the user rather than a failure."""
    try:
        return sample_of(document)
    except AmbiguousColumnsError as question:
        return question


def sample_of(document: Document) -> Sample:
    if (file := document.file) and not file.fingerprint:
        holding.let_go()  # or two large clouds would be held at once
        file = replace(file, fingerprint=holding.fingerprint(file.path))
        document = replace(document, source=file)
    if not document.reference:  # so that one is read again when it is opened again
        holding.truth_of.cache_clear()
    scan = holding.sample(document.source, document.edits)
    document = replace(document, cuts=tuple(_fitted(cut, scan) for cut in document.cuts))
    layers = spoil(replace(document, sensor=None), Pose()).layers()
    parts = scan.layer.values(TRUE_PART)
    return Sample(document, scan.cloud.points, parts, scan.frame, _summary(document, scan), layers)


def spoil(document: Document, pose: Pose) -> Spoiled:
    source, truth, missing = document.source, None, None
    scan = complete = holding.sample(source, document.edits)
    if document.reference or (isinstance(source, ShapeName) and not document.is_crop):
        truth = holding.truth_of(document.reference or source)
    if sensor := document.sensor:
        from pfnet_core.sensors.viewing import scan_from

        points = np.unique(scan.cloud.points[~outliers(scan.cloud.points)], axis=0)
        if isinstance(source, ShapeName) and not (document.edits or source.view):
            points = holding.shape_of(source).in_unit_sphere()  # more than the papers draw
        seen, hidden = scan_from(
            points, sensor.position, pose, lidar=sensor.lidar, noise=sensor.noise
        )
        scan = complete.moved_to(seen)
        if not document.reference:
            surface = scan_from(points, sensor.position, pose)[0]
            truth = complete.moved_to(np.concatenate([surface, hidden])).layer
            truth = replace(truth, colour=palette.MISSING, natural="")
    taken = [_taken(cut, scan) for cut in document.cuts]
    holes = [scan.cloud.points[rows].mean(axis=0) for rows in taken if rows.any()]
    if taken:
        gone = np.logical_or.reduce(taken)
        if (~gone).sum() < MIN_POINTS:
            raise PFNetError(
                f"The cuts leave fewer than the {MIN_POINTS} points that a model needs."
            )
        scan, missing = scan[~gone], scan.layer[gone & ~scan.generated]  # new points are no truth
    if truth:
        near = NEAR * holding.frame_of(truth.points).radius
        missing = truth[gaps(truth.points, scan.cloud.points) > near]
    return Spoiled(scan, missing if missing and len(missing.points) else None, truth, holes)


def can_remove(part: int, parts: NDArray[np.integer] | None) -> bool:
    return parts is not None and MIN_POINTS <= int((parts != part).sum()) < len(parts)


def _taken(cut: Cut, scan: holding.Scan) -> NDArray[np.bool_]:
    if cut.part is not None:
        return np.asarray(scan.layer.values(TRUE_PART)) == cut.part
    points = scan.cloud.points
    return Crop(cut.position, max(1, round(cut.share * len(points)))).removes(points)


def _fitted(cut: Cut, scan: holding.Scan) -> Cut:
    """A cut from another shape, as nearly as this one allows."""
    if cut.part is not None and not can_remove(cut.part, scan.layer.values(TRUE_PART)):
        cut = replace(cut, part=None)
    if cut.on_surface and TRUE_PART in scan.layer.quantities:
        (nearest,) = Crop(cut.position, 1).removed_indices(scan.cloud.points)
        cut = replace(cut, position=as_position(scan.cloud.points[nearest]))
    return cut


def _copy(layer: Layer) -> Layer:
    """One that can be given more, since the original is kept for the next request."""
    return replace(layer, quantities=dict(layer.quantities), scores={})


def _summary(document: Document, scan: holding.Scan) -> str:
    source, whole = document.source, holding.edited(document.source, document.edits)
    if isinstance(source, ShapeName):
        split = f"{_SPLITS[holding.shape_of(source).entry.split]} split"
        origin = "generated, not ShapeNet" if source.data == SAMPLES else split
        return " · ".join(filter(None, (source.id, origin, source.view, source.variant)))
    earlier = int(whole.source.generated[whole.rows].sum()) % len(whole.rows)
    facts = {
        f"{len(whole.rows) - earlier:,} points" + " of a mesh" * whole.source.from_mesh: True,
        f"{len(whole.new) + earlier:,} accepted": len(whole.new) + earlier,
        f"{len(scan.cloud):,} drawn": scan.factor > 1,
        f"{whole.source.dropped:,} not finite": whole.source.dropped,
        f"radius {scan.frame.radius:.4g}": True,
        **dict.fromkeys(whole.source.notes, True),
    }
    return " · ".join(text for text, holds in facts.items() if holds)
