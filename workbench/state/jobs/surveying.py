"""A file's floor, objects, holes and closed surface, as layers and words."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import scipy

from pfnet_core import Cloud, surface_of
from pfnet_core.geometry import Mesh, Points, as_position
from pfnet_core.geometry.surface import scatter
from pfnet_core.geometry.vectors import unit
from pfnet_core.pipeline.repair import Repair, Survey
from pfnet_core.pipeline.report import about_floor, about_strays, about_surface, hole_lines
from pfnet_core.surfaces import floors
from workbench.state import palette
from workbench.state.jobs.holding import MAX_FACES, WHOLE_CACHES, frame_of, points_layer
from workbench.state.layers import (
    ACCEPTED,
    FILLED,
    FLOOR,
    INPUT,
    OTHERS,
    RESULT,
    RIMS,
    SURFACE,
    Layer,
    Layers,
)
from workbench.state.result import Findings, ListedHole, Result

_DRAWN, _PICKED = 120_000, 3000


def with_findings(result: Result, survey: Survey, completed: Cloud | None) -> Result:
    """With the surface of `completed`, if that is given."""
    layers, subject = result.layers, chosen(survey, result.request.choices.subject)
    objects = _lift_off_the_floor(result, survey, subject)
    if holes := _listed(result, survey, objects):
        points = np.concatenate([hole.rim.points for hole in survey.holes])
        about = "Where the measured surface ends"
        layers[RIMS] = Layer(points, palette.SELECTED, 1.6 * layers[INPUT].radius, about)
    about = ""
    if completed is not None:
        mesh = surface(completed, survey, subject)
        about, drawn = _drawn(mesh)
        layers |= {name: replace(layer) for name, layer in drawn.items()}
    document = result.request.document
    sought = document.finds_floor and not isinstance(document.hint, tuple)  # a mark may be on it
    floor = about_floor(survey) * bool(survey.layout or sought)
    return replace(result, findings=Findings(floor, objects, holes, about, about_strays(survey)))


def chosen(survey: Survey, subject: int | None) -> int | None:
    """None where an edit has taken the object away."""
    return subject if survey.layout and subject in [s.number for s in survey.subjects] else None


@lru_cache(maxsize=1)
def surface(completed: Cloud, survey: Survey, subject: int | None) -> Mesh:
    return surface_of(completed, survey, None if subject is None else [subject])


def _listed(result: Result, survey: Survey, objects: dict[int, Points]) -> tuple[ListedHole, ...]:
    lines, listed = hole_lines(survey), list[ListedHole]()
    if result.request.document.hint not in ("auto", "find"):  # their outcomes are for filling all
        lines = [line.partition(":")[0] for line in lines]
    for subject in survey.subjects:
        middle = objects.get(subject.number, result.layers[INPUT].points).mean(axis=0)
        for hole in subject.holes:
            normal, may_skip = hole.rim.axes[:, 0], hole.kind not in ("mouth", "gap")
            outward = as_position(normal * np.copysign(1, normal @ (hole.centre - middle)))
            listed.append(ListedHole(lines[len(listed)], hole.centre, outward, may_skip))
    return tuple(listed)


def _lift_off_the_floor(result: Result, survey: Survey, subject: int | None) -> dict[int, Points]:
    """Leave the chosen objects in the input and the result. Returns some points of each object."""
    layers, given = result.layers, result.layers[INPUT]
    if survey.layout is None:
        return {}
    labels = survey.layout.labels(given.points)
    own = labels == subject if subject else labels > 0
    if not own.any():
        return {}
    grey = replace(given, colour=palette.GROUND, natural="")
    layers[INPUT], standing = given[own], given.points[labels > 0]
    about = "What the objects stand on, and all else that belongs to none of them"
    layers[FLOOR] = replace(grey[labels <= floors.FLOOR], about=about, visible=False)
    if (others := (labels > 0) & ~own).any():
        layers[OTHERS] = replace(grey[others], about="The objects that are not chosen")
    if subject and isinstance(result.completion, Repair) and RESULT in layers:
        layers[RESULT] = layers[RESULT][result.completion.objects == subject]
    if subject and ACCEPTED in layers:
        nearest = scipy.spatial.KDTree(standing).query(layers[ACCEPTED].points)[1]
        layers[ACCEPTED] = layers[ACCEPTED][labels[labels > 0][nearest] == subject]
    alone = points_layer(standing, "", frame_of(standing))  # the floor is larger, and sparser
    scale = min(alone.radius / given.radius, 1)
    for name in layers.keys() & {INPUT, RESULT, ACCEPTED, OTHERS}:
        normals = None if alone.normals is None else layers[name].normals
        layers[name] = replace(layers[name], radius=scale * layers[name].radius, normals=normals)
    points = {each.number: given.points[labels == each.number] for each in survey.subjects}
    return {n: own[:: len(own) // _PICKED + 1] for n, own in points.items() if len(own)}


@lru_cache(maxsize=1)
def _drawn(mesh: Mesh) -> tuple[str, Layers]:
    triangles = mesh.triangles
    corners, new = mesh.vertices[triangles], (mesh.fields["generated"] == 1)[triangles].any(axis=1)
    points, faces = scatter(corners, _DRAWN, np.random.default_rng(0))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    radius = 1.3 * float(np.sqrt(np.linalg.norm(normals, axis=1).sum() / 2 / _DRAWN))
    layers = {}
    for name, colour, about, own in (
        (SURFACE, palette.INPUT, "The surface through the measured points", ~new),
        (FILLED, palette.RESULT, "The surface's generated regions", new),
    ):
        layers[name] = layer = Layer(points[own[faces]], colour, radius, about, visible=True)
        layer.normals = unit(normals[faces[own[faces]]]).astype(np.float32)
        if len(triangles) <= MAX_FACES and own.any():
            layer.triangles = corners[own]
    return about_surface(mesh), layers


WHOLE_CACHES.append(surface)
