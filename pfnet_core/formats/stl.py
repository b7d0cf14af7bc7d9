"""STL: a list of triangles, whose corners are joined into vertices where they coincide."""

import re
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import HOLDS_MORE, check_count, count_in, with_faces
from pfnet_core.formats.storing import TEXTURE, face_labels, field_labels, fits_float32
from pfnet_core.geometry import Cloud, Faces, Points
from pfnet_core.geometry.cloud import Extra

_HEADER = 84
_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TEXT_START = re.compile(rb"(\xef\xbb\xbf)?\s*solid[^\0]*?(facet|endsolid)[^\0]*", re.IGNORECASE)
_TEXT_VERTEX = re.compile(rb"^\s*vertex\s+(\S+\s+\S+\s+\S+)", re.IGNORECASE | re.MULTILINE)
_TEXT_FACE = "facet normal %r %r %r\nouter loop\n" + "vertex %r %r %r\n" * 3 + "endloop\nendfacet\n"


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        start = file.read(1024)
    if _TEXT_START.fullmatch(start):
        return _joined(_read_text(path))
    count = int.from_bytes(start[_HEADER - 4 : _HEADER], "little")
    held, spare = divmod(path.stat().st_size - _HEADER, _FACE.itemsize)
    if held < count or not held:
        raise PFNetError("it is cut short, or is not an STL file")
    check_count(count, things="faces")
    records = np.fromfile(path, _FACE, count + 1, offset=_HEADER)
    if held > count and not spare and records["corners"][count].any():
        raise PFNetError(HOLDS_MORE)
    cloud, attributes = _joined(records["corners"][:count]), records["attribute"][:count]
    if cloud.mesh and attributes.any():
        cloud.mesh.faces.fields["attribute"] = attributes.copy()
    title = start[: _HEADER - 4]  # which says how the attributes are colours, where they are
    return replace(cloud, extras=(Extra("the colours" * (b"COLOR=" in title), "stl", title),))


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """Binary, but as text for survey coordinates, which float32 would round."""
    mesh = cloud.mesh
    if mesh is None or (mesh.loose & mesh.generated).any():
        raise PFNetError(
            "STL holds faces alone, and these points have none; choose PLY, OBJ or GLB"
        )
    corners = mesh.vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = np.nan_to_num(normals / np.linalg.norm(normals, axis=1, keepdims=True))
    held = []
    if fits_float32(cloud):
        records = np.zeros(len(corners), _FACE)
        records["normal"], records["corners"] = normals, corners
        if "attribute" in mesh.faces.fields:
            records["attribute"] = mesh.faces.fields["attribute"][mesh.triangulation[1]]
            held.append("attribute")
        title = next(iter(cloud.extras_of("stl")), b"PF-Net Workbench".ljust(_HEADER - 4))
        file.write(title + len(records).to_bytes(4, "little"))
        file.write(records.data)
    else:
        rows = np.column_stack([normals, corners.reshape(-1, 9)])
        file.write(b"solid mesh\n")
        file.writelines((_TEXT_FACE % tuple(row.tolist())).encode() for row in rows)
        file.write(b"endsolid mesh\n")
    left = field_labels(cloud.fields) + face_labels(mesh.faces, but=held)
    left += [TEXTURE] * bool(mesh.faces.texture)
    return left + [f"{mesh.loose.sum():,} points of no face"] * bool(mesh.loose.any())


def _read_text(path: Path) -> Points:
    check_count(sum(count_in(path, b"endfacet", b"ENDFACET")), things="faces")
    data = path.read_bytes().replace(b",", b".").replace(b"\r", b"\n")
    corners = _TEXT_VERTEX.findall(data)
    if b"endsolid" not in data[-4096:].lower() or len(corners) % 3:
        raise PFNetError("it is cut short, or is not an STL file")
    return np.loadtxt(corners, ndmin=2)


def _joined(corners: Points) -> Cloud:
    corners = np.ascontiguousarray(corners.reshape(-1, 3) + 0.0)  # as -0.0 is not 0.0 in bytes
    keys = corners.view(f"V{3 * corners.itemsize}").ravel()
    _, first, vertices = np.unique(keys, return_index=True, return_inverse=True)
    return with_faces(Cloud(corners[first].astype(np.float64)), Faces.of_triangles(vertices))
