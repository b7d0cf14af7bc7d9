"""Writing a document's points, with the completion on screen."""

from pathlib import Path

from pfnet_core import Cloud, PFNetError, write_cloud
from pfnet_core.scans.filling import layer_of, with_new_points, with_parts
from pfnet_core.scans.unchanged import write_unchanged
from workbench.state.document import Document
from workbench.state.jobs import completing, holding
from workbench.state.layers import INPUT, PREDICTED_PART, TRUE_PART, Layer, Scalars
from workbench.state.result import Request


def save(request: Request, target: Path, layer: str | None = None) -> list[str]:
    """Every measured and new point, or those of one layer. Returns what the format left behind.

    What was taken from a file on purpose is written too, and its completion is not.
    """
    document, result = request.document, completing.solve(request)
    if isinstance(result, str):
        raise PFNetError(result)
    if not document.file and (made := result.completion):  # the data set keeps the shape itself
        given = completing.proposal_for(request).spoiled.partial.cloud
        cloud = with_new_points(given, made.points, confidence=made.confidence)
        return write_cloud(target, cloud, overwrite=True)
    edits = document.edits + ((result.accept,) if result.accept else ())
    edited, file = holding.edited(document.source, edits), document.file
    if not (edits or layer):
        if file and holding.is_as_opened(file):
            return write_unchanged(edited.source, Path(file.path), target)
        return write_cloud(target, edited.source, overwrite=True)
    model, completion = completing.ready_model(request.model), result.completion
    if completion is None:  # the category is what the model takes the measured points for
        plain = Document(document.source, document.edits, rotation=document.rotation)
        found = completing.proposal_for(Request(plain, request.choices, request.model)).completions
        completion = found[0] if found else None
    category = completion.category if completion else request.choices.category
    pose = result.completion.pose if result.completion else result.pose
    cloud = with_parts(edited.merged(), model, pose, category)
    if layer:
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
