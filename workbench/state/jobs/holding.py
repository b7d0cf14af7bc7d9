"""A source's points under their edits. Only the model's process holds a whole file."""

import hashlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core import Cloud, Frame, PFNetError, read_cloud
from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices, Points, as_position
from pfnet_core.geometry.fields import COLOUR
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models import MIN_POINTS
from pfnet_core.scans.edits import Accept, Edit, Edited
from pfnet_core.scans.filling import SAMPLE_SIZE, sample_rows, with_new_points
from pfnet_core.scans.measuring import spacing_and_normals
from pfnet_core.taxonomy import UNLABELLED
from workbench.state import palette
from workbench.state.document import ScanFile, ShapeName, Source
from workbench.state.jobs.questions import asked, dataset_of
from workbench.state.layers import TRUE_PART, Layer, Parts, Quantity, Scalars

BEAD_RADIUS = 0.013
"""In radii of the object."""
MAX_BEADS = 6000
"""More points than this are drawn as a surface."""
_SURFEL_RADIUS = 1.35
"""In spacings. Discs of this size at random places cover all but a thousandth of a surface."""
MAX_FACES = 500_000
"""A mesh with more is drawn as samples. The surface of a dense scan has up to about as many."""
WHOLE_CACHES: list[Any] = []
"""Other modules' caches that hold a whole file."""
_FINGERPRINT_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class Scan:
    """A sample of the measured and the accepted points alike."""

    cloud: Cloud
    layer: Layer
    generated: NDArray[np.bool_]
    frame: Frame
    factor: float = 1.0
    """How many points each stands for."""

    def __getitem__(self, rows: Indices | NDArray[np.bool_]) -> "Scan":
        return replace(
            self, cloud=self.cloud[rows], layer=self.layer[rows], generated=self.generated[rows]
        )

    def moved_to(self, points: Points) -> "Scan":
        """Other points of the same surface, each with the values of the nearest one here."""
        near = self[scipy.spatial.KDTree(self.cloud.points).query(points)[1]]
        cloud, layer = replace(near.cloud, points=points), replace(near.layer, points=points)
        return replace(near, cloud=cloud, layer=layer)


def fingerprint(path: str) -> str:
    with Path(path).open("rb") as file:
        start = hashlib.sha256(file.read(_FINGERPRINT_BYTES)).hexdigest()[:16]
        return f"{file.seek(0, 2)}-{start}"


def is_as_opened(file: ScanFile) -> bool:
    return Path(file.path).is_file() and fingerprint(file.path) == file.fingerprint


def let_go() -> None:
    for cached in (_read, edited, sample, truth_of, *WHOLE_CACHES):
        cached.cache_clear()


@lru_cache(maxsize=2)
def shape_of(name: ShapeName) -> Shape:
    dataset = dataset_of(name.data, name.converted)
    return dataset[name.index_in(dataset)]


@lru_cache(maxsize=6)
def edited(source: Source, edits: tuple[Edit, ...]) -> Edited:
    if edits:
        return edited(source, edits[:-1]).after(edits[-1])
    if isinstance(source, ScanFile):
        return Edited.of(_read(source))
    if source.view:
        found = asked(source, source.view)
        return Edited.of(Cloud(found.frame.normalise(found.question.partial)))
    return Edited.of(Cloud(shape_of(source).drawn().points))


@lru_cache(maxsize=3)
def sample(source: Source, edits: tuple[Edit, ...]) -> Scan:
    whole = edited(source, edits)
    measured, total = len(whole.rows), len(whole.rows) + len(whole.new)
    old, new = np.split(rows := sample_rows(total), [np.searchsorted(rows, measured)])
    cloud = whole.source if len(old) == len(whole.source) else whole.source[whole.rows[old]]
    # A file of new points alone is shown as if it were measured.
    generated = np.append(cloud.generated & ~cloud.generated.all(), np.ones(len(new), bool))
    if len(new):
        cloud = with_new_points(cloud, whole.new[new - measured])
    is_drawn_shape = isinstance(source, ShapeName) and not source.view
    frame = Frame() if is_drawn_shape else frame_of(cloud.points)
    layer = _layer_of(cloud, palette.INPUT, frame)
    if isinstance(source, ShapeName) and is_drawn_shape:
        parts = shape_of(source).drawn().parts[whole.rows]
        layer.quantities[TRUE_PART] = Parts(np.append(parts, np.full(len(new), UNLABELLED)))
    return Scan(cloud, layer, generated, frame, total / len(cloud))


@lru_cache(maxsize=2)
def truth_of(source: Source) -> Layer | None:
    """A reference file's points, or all of a shape's, if its data set has them."""
    if isinstance(source, ScanFile):
        cloud = read_cloud(source.path, source.columns)
        cloud = cloud if len(cloud) <= SAMPLE_SIZE else cloud[sample_rows(len(cloud))]
    elif source.view:
        found = asked(source, source.view)
        if (truth := found.question.complete) is None:
            return None
        cloud = Cloud(found.frame.normalise(truth[sample_rows(len(truth))]))
    else:
        return replace(sample(source, ()).layer, colour=palette.MISSING)
    return replace(_layer_of(cloud, palette.MISSING, frame_of(cloud.points)), natural="")


def is_finished(source: Source, edits: tuple[Edit, ...]) -> bool:
    """Whether the file has been completed before, or all that it lacked has been accepted."""
    scan = edited(source, edits)
    accepted = len(scan.new) and any(isinstance(edit, Accept) and edit.whole for edit in edits)
    return bool(accepted or scan.source.generated[scan.rows].any())


def frame_of(points: Points) -> Frame:
    body = points[~outliers(points)]
    return Frame.of_complete(body) if np.ptp(body, axis=0).any() else Frame(as_position(body[0]))


def points_layer(points: Points, colour: str, frame: Frame, fewest: int = MAX_BEADS) -> Layer:
    """Beads, or from `fewest` points on, surfels that just close the gaps between them."""
    layer = Layer(points, colour, BEAD_RADIUS * frame.radius)
    if len(points) > max(fewest, MIN_POINTS):
        spacing, normals = spacing_and_normals(points)
        if 0 < spacing < 2.5 * layer.radius:
            layer.radius, layer.normals = _SURFEL_RADIUS * spacing, normals
    return layer


def _layer_of(cloud: Cloud, colour: str, frame: Frame) -> Layer:
    layer = points_layer(cloud.points, colour, frame)
    if cloud.mesh and len(cloud.mesh.faces) <= MAX_FACES:
        layer.triangles = cloud.mesh.vertices[cloud.mesh.triangles]
    if (colours := cloud.colours) is not None:
        layer.natural = "the file's colours"
        layer.quantities[layer.natural] = Quantity(colours.astype(np.float32))
    for name, values in cloud.fields.items():
        is_number = values.ndim == 1 and values.dtype.kind in "biuf"
        if is_number and name not in COLOUR and (finite := values[np.isfinite(values)]).size:
            shares = (0.01, 0.99) if values.dtype.kind == "f" else (0, 1)
            low, high = np.quantile(finite.astype(float), shares)
            layer.quantities[f"field {name}"] = Scalars(values, name, "from the file", low, high)
    return layer


@lru_cache(maxsize=1)
def _read(file: ScanFile) -> Cloud:
    if fingerprint(file.path) != file.fingerprint:
        raise PFNetError(f"{file.path} has changed since it was opened: open it again.")
    return read_cloud(file.path, file.columns)
