"""glTF and GLB, through trimesh. A scene's pieces are joined, each where its node puts it."""

import io
import json
import re
from collections import UserDict
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import trimesh

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count, with_faces
from pfnet_core.formats.linked import beside
from pfnet_core.formats.records import (
    survive,
)
from pfnet_core.formats.storing import (
    TEXTURE,
    face_labels,
    field_labels,
    fits_float32,
    numeric,
    with_colour_bytes,
)
from pfnet_core.geometry import Cloud, Faces, Indices, Mesh, Points
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, has_numbers, taken
from pfnet_core.geometry.mesh import NO_MATERIAL, Material, Texture
from pfnet_core.taxonomy import UNLABELLED

_GENERATED = "generated"
"""The name of the piece that holds new points with no faces, which can have no fields."""
_OUR_NODES = re.compile(rf"world|points|{_GENERATED}|surface(_\d+)?")
_BLANKS = dict.fromkeys(COLOUR, 204) | {"part": UNLABELLED}
_COMPRESSIONS = ("draco", "meshopt", "quantization")
_OTHER_MAPS = ("normalTexture", "occlusionTexture", "emissiveTexture", "metallicRoughnessTexture")


class _Linked(UserDict[str, bytes]):
    def __init__(self, path: Path) -> None:
        super().__init__(path=b"")  # trimesh takes an empty resolver for none
        self._path = path

    def __getitem__(self, name: str) -> bytes:
        if not (file := beside(self._path, unquote(name))):
            raise PFNetError(f"it needs {name[:80]}, which is not in its folder")
        return file.read_bytes()


def read(path: Path) -> Cloud:
    data, binary = path.read_bytes(), path.suffix.lower() == ".glb"
    if binary and (data[:4] != b"glTF" or int.from_bytes(data[8:12], "little") > len(data)):
        raise PFNetError("it is cut short, or is not a GLB file")
    tree = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")] if binary else data)
    _check(tree)
    load = trimesh.exchange.gltf.load_glb if binary else trimesh.exchange.gltf.load_gltf
    parsed = load(io.BytesIO(data), resolver=_Linked(path))
    scene = trimesh.exchange.load._load_kwargs(parsed)
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    placed = [
        (matrix, name) for matrix, name in placed if "entities" not in parsed["geometry"][name]
    ]
    check_count(sum(len(scene.geometry[name].vertices) for _, name in placed))
    if not placed:
        raise PFNetError("it holds no vertices")
    placed.sort(key=lambda each: each[1] == _GENERATED)
    mesh = _joined([_piece(parsed["geometry"][name], name, matrix) for matrix, name in placed])
    lost = [f"the {key}" for key in ("animations", "skins", "cameras") if tree.get(key)]
    lost += ["the lines"] * any("entities" in each for each in parsed["geometry"].values())
    lost += ["the morph targets"] * any(
        "targets" in primitive for each in tree["meshes"] for primitive in each["primitives"]
    )
    nodes = tree.get("nodes", ())
    ours = all(_OUR_NODES.fullmatch(node.get("name", "")) for node in nodes)
    lost += ["the scene's nodes"] * (not ours)
    owners = (tree, tree.get("asset", {}), *tree.get("scenes", ()), *nodes)
    lost += ["the scene's metadata"] * any(each.get("extras") for each in owners)
    lost += ["the materials' other maps"] * any(
        key in str(tree.get("materials")) for key in _OTHER_MAPS
    )
    cloud = Cloud(mesh.vertices, mesh.fields, extras=tuple(map(Extra, lost)))
    return with_faces(cloud, mesh.faces)


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """Other fields than colours and normals are attributes such as _GENERATED, where faces are."""
    mesh = cloud.mesh or Mesh(cloud.points, Faces.of_triangles([]), cloud.fields)
    fields, left = with_colour_bytes(cloud.fields)
    fields, texts = numeric(fields)
    left += texts
    left += field_labels(name for name, values in fields.items() if values.ndim > 1)
    fields = {name: values for name, values in fields.items() if values.ndim == 1}
    if not mesh.loose.all():
        rounded = (name for name, values in fields.items() if not survive(values, np.float32))
        left += [f"the last digits of {label}" for label in field_labels(rounded)]
    # glTF has no doubles but in its nodes' places.
    origin = np.zeros(3) if fits_float32(cloud) else np.round(np.median(cloud.points, axis=0))
    points, scene = cloud.points - origin, trimesh.Scene()
    pieces = dict(_surfaces(mesh, points, fields))
    for name, rows in (("points", ~mesh.generated), (_GENERATED, mesh.generated)):
        if (rows := rows & mesh.loose).any():
            pieces[name] = trimesh.PointCloud(points[rows], _rgb(taken(fields, rows)))
            held = (*COLOUR, _GENERATED)
            left += field_labels(n for n in fields if n not in held and fields[n][rows].any())
    for name, piece in pieces.items():
        place = trimesh.transformations.translation_matrix(origin)
        scene.add_geometry(piece, name, name, transform=place)
    file.write(trimesh.exchange.gltf.export_glb(scene, include_normals=has_numbers(fields, NORMAL)))
    texture = mesh.faces.texture
    if texture and texture.uv.any() and not any(each.image for each in texture.materials):
        left.append(TEXTURE)
    return left + face_labels(mesh.faces)


def _check(tree: dict[str, Any]) -> None:
    for name in tree.get("extensionsRequired", ()):
        if any(word in name for word in _COMPRESSIONS):
            raise PFNetError(f"it is compressed with {name}; export it uncompressed")
    accessors = tree.get("accessors", ())
    for accessor in accessors:
        check_count(accessor["count"] // (3 if accessor["type"] == "SCALAR" else 1))
    for mesh in tree.get("meshes", ()):
        for primitive in mesh["primitives"]:
            places = accessors[primitive["attributes"]["POSITION"]]
            if "sparse" in places or "bufferView" not in places:
                raise PFNetError("its vertices are not stored plainly; export it uncompressed")


def _piece(parsed: dict[str, Any], name: str, matrix: Points) -> Mesh:
    vertices = np.asarray(parsed["vertices"], np.float64) @ matrix[:3, :3].T + matrix[:3, 3]
    triangles = np.asarray(parsed.get("faces", np.empty((0, 3))), np.int64)
    if triangles.size and triangles.max() >= len(vertices):
        raise PFNetError("a face names a vertex that it does not have")
    faces = Faces.of_triangles(triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles)
    visual, fields = parsed.get("visual"), Fields()
    colours = visual.vertex_attributes.get("color") if visual else parsed.get("vertex_colors")
    if colours is not None:
        white = 1 if colours.dtype.kind == "f" else np.iinfo(colours.dtype).max
        channels = np.rint(255 * (colours[:, :3] / white).clip(0, 1)).astype(np.uint8)
        fields |= dict(zip(COLOUR, channels.T, strict=True))
    if "vertex_normals" in parsed:
        normals = trimesh.util.unitize(parsed["vertex_normals"] @ np.linalg.pinv(matrix[:3, :3]))
        fields |= dict(zip(NORMAL, normals.T.astype(np.float32), strict=True))
    for key, values in parsed.get("vertex_attributes", {}).items():
        fields[key[1:].lower()] = np.array(values[:, 0] if values.shape[1:] == (1,) else values)
    if name == _GENERATED:
        fields[_GENERATED] = np.ones(len(vertices), np.uint8)
        fields["part"] = np.full(len(vertices), UNLABELLED, np.uint8)
    if visual:
        own = visual.material
        colour = None if own.baseColorFactor is None else tuple(own.baseColorFactor[:3] / 255)
        image = None if visual.uv is None else own.baseColorTexture
        if image or (colour and colours is None):
            uv = visual.uv[faces.corners] if image else np.zeros((len(faces.corners), 2))
            material = Material(own.name or name, colour, image)
            faces = replace(faces, texture=Texture(uv, np.zeros(len(faces), int), (material,)))
    return Mesh(vertices, faces, fields)


def _joined(pieces: list[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces)])
    fields: Fields = {}
    materials: list[Material] = []
    corners, uv, numbers = [], [], []
    for start, piece in zip(starts, pieces, strict=False):
        for name, values in piece.fields.items():
            blank = _BLANKS.get(name, 0)
            column = fields.setdefault(
                name, np.full((starts[-1], *values.shape[1:]), blank, values.dtype)
            )
            column[start : start + len(values)] = values
        texture = piece.faces.texture
        corners.append(piece.faces.corners + start)
        uv.append(texture.uv if texture else np.zeros((len(corners[-1]), 2)))
        numbers.append(np.full(len(piece.faces), len(materials) if texture else NO_MATERIAL))
        materials += texture.materials if texture else ()
    faces = Faces.of_triangles(np.concatenate(corners))
    if materials:
        texture = Texture(
            np.concatenate(uv).astype(float), np.concatenate(numbers), tuple(materials)
        )
        faces = replace(faces, texture=texture)
    return Mesh(np.concatenate([piece.vertices for piece in pieces]), faces, fields)


def _surfaces(mesh: Mesh, points: Points, fields: Fields) -> list[tuple[str, Any]]:
    """One for each picture, with its vertices split along the seams, and one for all the rest."""
    (places, owners), texture = mesh.triangulation, mesh.faces.texture
    plain, surfaces = np.ones(len(places), bool), []
    for number, material in enumerate(texture.materials if texture else ()):
        if texture and material.image and (own := texture.face_materials[owners] == number).any():
            corners = places[own].ravel()
            keys = np.column_stack([mesh.faces.corners[corners], texture.uv[corners]])
            keys, triangles = np.unique(keys, axis=0, return_inverse=True)
            surface = _surface(points, fields, keys[:, 0].astype(int), triangles)
            paint = trimesh.visual.material.PBRMaterial(
                material.name, baseColorTexture=material.image, metallicFactor=0
            )
            surface.visual = trimesh.visual.TextureVisuals(keys[:, 1:], paint)
            surfaces.append((f"surface_{number}", surface))
            plain &= ~own
    if plain.any():
        rows, triangles = np.unique(mesh.triangles[plain], return_inverse=True)
        surfaces.append(("surface", _surface(points, fields, rows, triangles)))
    return surfaces


def _surface(points: Points, fields: Fields, rows: Indices, triangles: Indices) -> Any:
    fields = taken(fields, rows)
    surface = trimesh.Trimesh(
        points[rows], triangles.reshape(-1, 3), vertex_colors=_rgb(fields), process=False
    )
    if has_numbers(fields, NORMAL):
        surface.vertex_normals = np.column_stack([fields.pop(name) for name in NORMAL])
    for name, values in fields.items():
        if name not in COLOUR:
            surface.vertex_attributes[f"_{name.upper()}"] = values.astype(np.float32)
    return surface


def _rgb(fields: Fields) -> Indices | None:
    return np.column_stack([fields[n] for n in COLOUR]) if has_numbers(fields, COLOUR) else None
