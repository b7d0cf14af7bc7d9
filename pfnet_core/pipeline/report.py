"""What the pipeline found, in the words that the command and the window both use."""

import math

from pfnet_core.geometry import Mesh
from pfnet_core.pipeline.repair import Survey
from pfnet_core.surfaces.measures import measure

_KINDS = {"hole": "hole", "edge": "open edge", "mouth": "mouth", "gap": "gap", "base": "base"}
_OUTCOMES = {
    "continued": "continued from its surroundings",
    "mirrored": "filled from its mirror image",
    "network": "filled by the network",
    "stitched": "stitched",
    "lined": "kept open, with an inner wall",
    "left open": "no points added",
    "skipped": "skipped",
}


def hole_lines(survey: Survey) -> list[str]:
    """One for each of `survey.holes`, with its number and its width in the scan's units."""
    lines: list[str] = []
    for subject in survey.subjects:
        owner = f" of object {subject.number}" * (len(survey.subjects) > 1)
        for hole, outcome in zip(subject.holes, subject.outcomes, strict=True):
            what = f"{_KINDS[hole.kind]}{owner}, {figure(hole.width)} wide"
            lines.append(f"{len(lines) + 1}. {what}: {_OUTCOMES[outcome]}")
    return lines


def about_floor(survey: Survey) -> str:
    if survey.layout is None:
        return "No floor was found."
    count = survey.layout.count
    return f"{count} objects stand on a floor." if count > 1 else "1 object stands on a floor."


def about_strays(survey: Survey) -> str:
    if not survey.stray_share:
        return ""
    return f"{figure(100 * survey.stray_share)}% of the points are strays, which the model ignores."


def about_surface(mesh: Mesh) -> str:
    """Its faces, volume and area. An open surface has no volume."""
    found = measure(mesh.vertices, mesh.triangles)
    area, faces = f"area {figure(found.area)}", f"{len(mesh.faces):,} faces"
    if found.has_border:
        return f"an open surface of {faces}, {area}"
    if not found.closed:
        return f"a closed surface of {faces}, {area}, with flipped faces and so no volume"
    return f"a closed surface of {faces}, volume {figure(abs(found.volume))}, {area}"


def figure(value: float) -> str:
    """To three digits, and with no exponent."""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value or 1)))}f}"
