"""Writing a document's points, with the completion on screen."""

from dataclasses import replace
from pathlib import Path

from pfnet_core import Cloud, PFNetError, write_cloud
from pfnet_core.formats import check_not_source
from pfnet_core.formats.kinds import check_holds_faces
from pfnet_core.pipeline.attributes import object_of
from pfnet_core.pipeline.meshing import surface_cloud, takes_a_surface
from pfnet_core.scans.filling import layer_of, with_new_points
from pfnet_core.scans.unchanged import write_unchanged
from workbench.state.jobs import completing, holding, surveying
from workbench.state.layers import INPUT, OBJECT, PREDICTED_PART, SURFACE, TRUE_PART, Layer, Scalars
from workbench.state.result import Request


def save(request: Request, target: Path, layer: str | None = None) -> list[str]:
    """Every measured and new point, or one layer's. Returns what the format left behind.

    `SURFACE` and `OBJECT` are of the chosen object. What was taken from a file on purpose is
    written too, and its completion is not.
    """
    subject, document = request.choices.subject, request.document
    result = completing.solve(replace(request, choices=replace(request.choices, surface=False)))
    if isinstance(result, str):
        raise PFNetError(result)
    if not document.file and (made := result.completion):  # the data set keeps the shape itself
        given = completing.proposal_for(request).spoiled.partial.cloud
        cloud = with_new_points(given, made.points, confidence=made.confidence)
        return write_cloud(target, cloud, overwrite=True)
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
        cloud = surface_cloud(cloud, surveying.surface(cloud, survey, subject))
    elif layer == OBJECT:
        cloud = object_of(cloud, survey, subject or 1)
    elif layer:
        cloud = layer_of(cloud, generated=layer != INPUT)
    if not len(cloud):
        raise PFNetError(f"There are no {layer} points to write.")
    return write_cloud(target, cloud, overwrite=True)


def write_layer(layer: Layer, target: Path) -> list[str]:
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
