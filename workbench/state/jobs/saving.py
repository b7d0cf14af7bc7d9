"""Writing a document's points, with the completion on screen."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pfnet_core import Cloud, PFNetError, write_cloud
from pfnet_core.formats import check_not_source
from pfnet_core.formats.kinds import check_holds_faces
from pfnet_core.pipeline.attributes import object_of
from pfnet_core.pipeline.meshing import takes_a_surface, write_surface
from pfnet_core.scans.filling import layer_of, with_new_points
from pfnet_core.scans.unchanged import write_unchanged
from workbench.state.document import Document, ScanFile, rotation_of
from workbench.state.jobs import completing, holding, surveying
from workbench.state.layers import (
    ACCEPTED,
    INPUT,
    OBJECT,
    PREDICTED_PART,
    RESULT,
    SURFACE,
    TRUE_PART,
    Layer,
    Scalars,
)
from workbench.state.result import Request, Result


class Saved(NamedTuple):
    left_behind: list[str]
    """What the format cannot hold."""
    document: Document | None = None
    """Where the open file has been replaced: the same without its edits, which are now in it."""


def save(request: Request, target: Path, layer: str | None = None) -> Saved:
    """Every measured and new point, or one layer's.

    `SURFACE` and `OBJECT` are of the chosen object. What was taken from a file on purpose is
    written too, and its completion is not.
    """
    document, file = request.document, request.document.file
    over_source = file and _is_same(target, Path(file.path))
    if over_source and layer:
        raise PFNetError(f"One layer cannot replace the open scan {target}.")
    result = completing.solve(replace(request, choices=replace(request.choices, surface=False)))
    if isinstance(result, str):
        raise PFNetError(result)
    whole = (INPUT, ACCEPTED, RESULT) if file and not document.is_spoiled else ()
    if layer and layer not in (*whole, SURFACE, OBJECT):
        if layer not in result.layers:
            raise PFNetError(f"There are no {layer} points to write.")
        return Saved(_write_layer(result.layers[layer], target))
    if not file:  # the data set keeps the shape itself
        cloud = completing.proposal_for(request).spoiled.partial.cloud
        if made := result.completion:
            cloud = with_new_points(cloud, made.points, confidence=made.confidence)
        return Saved(write_cloud(target, cloud, overwrite=True))
    left_behind = _write_file(request, result, target, layer)
    # One that is written as it came keeps its columns.
    source = ScanFile(file.path, None if document.edits or result.accept else file.columns)
    again = Document(source, (), document.reference, rotation_of(result.pose), hint=None)
    return Saved(left_behind, again if over_source else None)


def _write_file(request: Request, result: Result, target: Path, layer: str | None) -> list[str]:
    subject, document = request.choices.subject, request.document
    source, file = holding.edited(document.source, ()).source, document.file
    as_surface = layer == SURFACE or (layer in (None, OBJECT) and takes_a_surface(target, source))
    survey = completing.survey_for(request)
    lacks = result.accept or (as_surface and (survey.holes or not source.mesh))
    if not (document.edits or lacks or layer):
        if file and holding.is_as_opened(file):
            return write_unchanged(source, Path(file.path), target)
        return write_cloud(target, source, overwrite=True)
    cloud = completing.completed(request, result.accept)
    subject = surveying.chosen(survey, subject) if layer else None
    if as_surface:
        check_holds_faces(target)
        if not source.mesh:
            check_not_source(target, source.path)
        return write_surface(
            target, cloud, surveying.surface(cloud, survey, subject), overwrite=True
        )
    if layer == OBJECT:
        cloud = object_of(cloud, survey, subject or 1)
    elif layer:
        cloud = layer_of(cloud, generated=layer != INPUT)
    if not len(cloud):
        raise PFNetError(f"There are no {layer} points to write.")
    return write_cloud(target, cloud, overwrite=True)


def _is_same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _write_layer(layer: Layer, target: Path) -> list[str]:
    """As it is drawn, with its parts and numbers as fields."""
    fields = {
        name.removeprefix("field "): quantity.values
        for name, quantity in layer.quantities.items()
        if isinstance(quantity, Scalars)
    }
    for field, name in (("part", PREDICTED_PART), ("true_part", TRUE_PART)):
        if (parts := layer.values(name)) is not None:
            fields[field] = parts.astype("u1")
    return write_cloud(target, Cloud(layer.points, fields), overwrite=True)
