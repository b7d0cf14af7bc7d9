"""A mesh's colours, and the samples that stand for it before the network."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Indices, Mesh, Points
from pfnet_core.geometry.fields import COLOUR, Fields, colours_of, taken, white_of
from pfnet_core.geometry.mesh import Texture
from pfnet_core.geometry.surface import scatter_weights

MESH_SAMPLES = 32_768
_UNPAINTED = 0.8
_INWARDS = 0.01
"""A corner's colour is taken this far towards its face's middle, off the edge of the picture."""


def with_baked_colours(mesh: Mesh) -> Mesh:
    """Vertices without colours take those of their faces, for formats that have no others."""
    faces = mesh.faces
    colours = colours_of(faces.fields)
    if mesh.colours is not None or (colours is None and not _is_painted(faces.texture)):
        return mesh
    owners = np.repeat(np.arange(len(faces)), faces.sizes)
    colours = np.full((len(owners), 3), _UNPAINTED) if colours is None else colours[owners]
    if texture := faces.texture:
        middles = np.add.reduceat(texture.uv, faces.starts) / faces.sizes[:, None]
        _paint(colours, texture, owners, texture.uv + _INWARDS * (middles[owners] - texture.uv))
    baked = np.full((len(mesh.vertices), 3), _UNPAINTED)
    baked[faces.corners] = colours
    channels = np.rint(255 * baked).astype(np.uint8).T
    return replace(mesh, fields=mesh.fields | dict(zip(COLOUR, channels, strict=True)))


def sample(mesh: Mesh) -> tuple[Points, Fields]:
    """Points spread by area, with their colour and their nearest corner's other fields.

    Generated points come last, and among them are those that belong to no face.
    """
    places, owners = mesh.triangulation
    triangles = mesh.vertices[mesh.triangles]
    chosen, weights = scatter_weights(triangles, MESH_SAMPLES, np.random.default_rng(0))
    places, owners = places[chosen], owners[chosen]
    corners = mesh.faces.corners[places]

    def blended(values: NDArray[Any]) -> NDArray[np.floating]:
        return np.einsum("nc,ncd->nd", weights, values)

    nearest = corners[np.arange(len(corners)), weights.argmax(axis=1)]
    rows = np.concatenate([nearest, np.flatnonzero(mesh.generated & mesh.loose)])
    points, fields = mesh.vertices[rows], taken(mesh.fields, rows)
    points[: len(chosen)] = blended(triangles[chosen])
    if (colours := mesh.colours) is not None:
        flat = colours_of(mesh.faces.fields)
        colours = blended(colours[corners]) if flat is None else flat[owners]
        if texture := mesh.faces.texture:
            pictures = tuple(replace(each, colour=None) for each in texture.materials)
            _paint(
                colours, replace(texture, materials=pictures), owners, blended(texture.uv[places])
            )
        for name, values in zip(COLOUR, colours.T * white_of(mesh.fields), strict=True):
            fields[name][: len(chosen)] = values if fields[name].dtype.kind == "f" else values + 0.5
    order = np.argsort(mesh.generated[rows], kind="stable")
    return points[order], taken(fields, order)


def _is_painted(texture: Texture | None) -> bool:
    return bool(texture and any(each.image or each.colour for each in texture.materials))


def _paint(colours: NDArray[np.floating], texture: Texture, faces: Indices, uv: Points) -> None:
    materials = texture.face_materials[faces]
    for number, material in enumerate(texture.materials):
        own = materials == number
        if material.image:
            pixels = np.asarray(material.image.convert("RGB"))[::-1]
            inside = np.nan_to_num(np.where(uv[own] == 1, 1 - 1e-9, uv[own]) % 1)  # images repeat
            size = np.array(pixels.shape[1::-1])
            columns, rows = np.minimum((inside * size).astype(int), size - 1).T
            colours[own] = pixels[rows, columns] / 255
        elif material.colour:
            colours[own] = np.clip(material.colour, 0, 1)
