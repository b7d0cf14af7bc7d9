"""Wavefront OBJ. The libraries reorder its vertices, split them at seams and cut up polygons."""

import os
from array import array
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count, count_in, with_faces
from pfnet_core.formats.linked import beside
from pfnet_core.formats.mtl import link_to_library, read_materials
from pfnet_core.formats.storing import TEXTURE, face_labels, field_labels
from pfnet_core.geometry import Cloud, Faces, Indices
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, has_numbers
from pfnet_core.geometry.mesh import NO_MATERIAL, Material, Texture
from pfnet_core.taxonomy import UNLABELLED

_GENERATED = "g generated"
_CORNER_NORMALS = "the normals of the faces' corners"
_NO_COLOUR = [float("nan")] * 3
_ROWS_AT_ONCE = 50_000
_LOST = {"l": "the lines", "curv": "the curves", "surf": "the free-form surfaces"}


@dataclass
class _Statements:
    vertices: "array[float]" = field(default_factory=lambda: array("d"))
    """Six numbers each: a place and a colour."""
    uv: "array[float]" = field(default_factory=lambda: array("d"))
    normals: "array[float]" = field(default_factory=lambda: array("d"))
    corners: "array[int]" = field(default_factory=lambda: array("q"))
    """Three numbers each, from 1: a vertex, a uv and a normal; 0 for none."""
    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    groups: list[tuple[int, str]] = field(default_factory=list)
    """The lines that name objects, groups and materials, each with the number of its first face."""
    libraries: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    """Those at the top, where a survey's offset is noted."""
    first_generated: int | None = None
    lost: set[str] = field(default_factory=set)

    def add(self, line: str, *, ended: bool) -> None:
        """A line that is not `ended` by a line break may have been cut."""
        key, *words = line.partition("#")[0].replace(",", ".").split() or [""]
        if key == "f" and len(words) == 2 and (ended or _LOST["l"] in self.lost):
            key = "l"  # a loose edge, as older Blenders write it
        if key in ("v", "vn", "f") and len(words) < 3:
            raise ValueError
        if key == "v":
            self.vertices.extend(map(float, words[:6] if len(words) >= 6 else words[:3]))
            self.vertices.extend(_NO_COLOUR if len(words) < 6 else ())
            if len(words) not in (3, 6) and (len(words) not in (4, 7) or float(words[-1]) != 1):
                self.lost.add("the vertices' other values")
        elif key == "f":
            counts = len(self.vertices) // 6, len(self.uv) // 2, len(self.normals) // 3
            for word in words:
                for text, count in zip(f"{word}//".split("/"), counts, strict=False):
                    number = int(text or 0)
                    self.corners.append(number + count + 1 if number < 0 else number)
            self.sizes.append(len(words))
        elif key == "vt":
            self.uv.extend(map(float, [*words, "0", "0"][:2]))
        elif key == "vn":
            self.normals.extend(map(float, words[:3]))
        elif key == "mtllib":
            self.libraries.append(line.strip()[len(key) :].strip())
        elif line.strip() == _GENERATED:
            self.first_generated = self.first_generated or len(self.vertices) // 6
        elif key in ("o", "g", "s", "usemtl"):
            self.groups.append((len(self.sizes), " ".join(line.split())))
        elif key in _LOST:
            self.lost.add(_LOST[key])
        elif line.startswith("#MRGB"):
            self.lost.add("ZBrush's colours")
        elif line.startswith("#") and not self.vertices:
            self.comments.append(line)


def read(path: Path) -> Cloud:
    marks = (b"\nv ", b"\nv\t", b"\rv ", b"\nf ", b"\nf\t", b"\rf ")
    counts = count_in(path, *marks)
    check_count(sum(counts[:3]))
    check_count(sum(counts[3:]), things="faces")
    found = _parse(path)
    if not found.vertices:
        raise PFNetError("it holds no vertices")
    table, corners = np.reshape(found.vertices, (-1, 6)), np.reshape(found.corners, (-1, 3)) - 1
    faces = Faces(corners[:, 0], np.array(found.sizes))
    extras = [Extra(label) for label in sorted(found.lost)]
    extras += [Extra("the comments", "obj", line) for line in found.comments]
    fields = _colours(table[:, 3:]) | _normals(found, corners, len(table), extras)
    if found.first_generated is not None:
        fields["generated"] = (np.arange(len(table)) >= found.first_generated).astype(np.uint8)
        fields["part"] = np.full(len(table), UNLABELLED, np.uint8)
    if len(faces):
        faces = replace(faces, texture=_texture(path, found, corners[:, 1], extras))
    if groups := [each for each in found.groups if not each[1].startswith("usemtl")]:
        named = sum(line[0] in "og" for _, line in groups) > 1
        extras.append(Extra("the groups" * named, "obj", groups, by_row=True))
    return with_faces(Cloud(table[:, :3].copy(), fields, extras=tuple(extras)), faces)


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """The generated vertices, if they come last, and their faces are in a group of that name."""
    faces = cloud.mesh.faces if cloud.mesh else Faces.of_triangles([])
    texture, new, held = faces.texture, cloud.generated, [*COLOUR]
    left = face_labels(faces)
    if texture and not texture.libraries and any(each.image for each in texture.materials):
        left.append(TEXTURE)
    comments = [each for each in cloud.extras_of("obj") if isinstance(each, str)]
    file.writelines(f"{line}\n".encode(errors="surrogateescape") for line in comments)
    for library in texture.libraries if texture else ():
        file.write(
            b"mtllib %s\n" % os.fsencode(link_to_library(library, cloud.path or library, path))
        )
    first = int(new.argmax()) if new.any() and new[new.argmax() :].all() else len(cloud)
    colours = cloud.colours
    table = cloud.points if colours is None else np.column_stack([cloud.points, colours])
    form = "v %r %r %r" + " %.6g" * (table.shape[1] - 3)
    _write_rows(file, form, table[:first])
    if first < len(cloud):
        held.append("generated")
        file.write(f"{_GENERATED}\n".encode())
        _write_rows(file, form, table[first:])
        if cloud.mesh:
            _write_rows(file, "p %d", np.flatnonzero(new & cloud.mesh.loose)[:, None] + 1)
            file.write(b"g default\n")
    columns, corner = [faces.corners + 1], "%d"
    if texture:
        numbers: Indices
        uv, numbers = np.unique(texture.uv, axis=0, return_inverse=True)
        _write_rows(file, "vt %r %r", uv)
        columns, corner = [*columns, numbers.ravel() + 1], "%d/%d"
    normals = next((each for each in cloud.extras_of("obj") if isinstance(each, np.ndarray)), None)
    if normals is not None and has_numbers(cloud.fields, NORMAL):  # for faces that were added
        held += NORMAL
        added = faces.corners[len(normals) :]
        normals = np.vstack([normals, np.column_stack([cloud.fields[n][added] for n in NORMAL])])
    if normals is not None and len(normals) != len(faces.corners):
        normals = None
        left.append(_CORNER_NORMALS)
    if normals is not None:
        normals, numbers = np.unique(normals, axis=0, return_inverse=True)
    elif has_numbers(cloud.fields, NORMAL):
        held += NORMAL
        normals, numbers = np.column_stack([cloud.fields[n] for n in NORMAL]), faces.corners
    if normals is not None:
        _write_rows(file, "vn %.7g %.7g %.7g", normals)
        columns, corner = [*columns, numbers.ravel() + 1], corner + ("/%d" if texture else "//%d")
    _write_faces(file, faces, corner, np.column_stack(columns), _group_lines(cloud, faces, first))
    return left + field_labels(name for name in cloud.fields if name not in held)


def _parse(path: Path) -> _Statements:
    found, begun = _Statements(), ""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, text in enumerate(file, 1):
            line, begun = begun + text.rstrip(), ""
            if line.endswith("\\") and not line.startswith("#"):
                begun = f"{line[:-1]} "
                continue
            try:
                found.add(line, ended=text.endswith("\n"))
            except ValueError:
                raise PFNetError(
                    f"it is damaged or cut short: line {number:,} is incomplete"
                ) from None
    if begun:
        raise PFNetError("it is cut short: its last line is to be continued")
    return found


def _colours(colours: NDArray[Any]) -> Fields:
    return {} if np.isnan(colours).all() else dict(zip(COLOUR, colours.T.copy(), strict=True))


def _normals(found: _Statements, corners: Indices, count: int, extras: list[Extra]) -> Fields:
    normals = np.reshape(found.normals, (-1, 3)).astype(np.float32)
    vertices, own = corners[:, 0], corners[:, 2]
    if len(corners) and 0 <= own.min() <= own.max() < len(normals) and vertices.max() < count:
        spread = np.zeros((count, 3), np.float32) if len(normals) != count else normals.copy()
        spread[vertices] = normals[own]
        if not np.allclose(spread[vertices], normals[own], atol=1e-3):
            extras.append(Extra(_CORNER_NORMALS, "obj", normals[own], by_row=True))
            return {}
        normals = spread
    elif len(normals) and (len(normals) != count or ((own >= 0) & (own != vertices)).any()):
        extras.append(Extra("the normals"))  # only some vertices or faces have them
        return {}
    return dict(zip(NORMAL, normals.T, strict=True)) if len(normals) else {}


def _texture(path: Path, found: _Statements, own: Indices, extras: list[Extra]) -> Texture | None:
    libraries, defined = [], dict[str, Material]()
    for name in found.libraries:
        files = (
            [beside(path, name)] if beside(path, name) else [beside(path, n) for n in name.split()]
        )
        if not all(files):
            extras.append(Extra(f"the materials of {name}, which is not in its folder"))
        for file in filter(None, files):
            libraries.append(file)
            defined |= read_materials(path, file, extras)
    names: dict[str, int] = {}
    numbers = np.full(len(found.sizes), NO_MATERIAL)
    uses = [(start, line[7:]) for start, line in found.groups if line.startswith("usemtl")]
    for (start, name), (end, _) in pairwise([*uses, (len(numbers), "")]):
        numbers[start:end] = names.setdefault(name, len(names))
    if not (found.uv or names):
        return None
    uv = np.concatenate([np.reshape(found.uv, (-1, 2)), [[0, 0]]])
    materials = tuple(defined.get(name, Material(name)) for name in names)
    return Texture(
        uv[np.where(own < len(uv), own, -1).clip(-1)], numbers, materials, tuple(libraries)
    )


def _group_lines(cloud: Cloud, faces: Faces, first_generated: int) -> list[tuple[int, str]]:
    lines = [line for each in cloud.extras_of("obj") if isinstance(each, list) for line in each]
    new = faces.touching(np.arange(len(cloud)) >= first_generated)
    changes = np.flatnonzero(np.diff(new, prepend=False))
    lines += [(face, _GENERATED if new[face] else "g default") for face in changes]
    if texture := faces.texture:
        names = dict(enumerate(each.name for each in texture.materials))
        changes = np.flatnonzero(np.diff(texture.face_materials, prepend=NO_MATERIAL))
        lines += [(n, f"usemtl {names.get(texture.face_materials[n], 'none')}") for n in changes]
    return lines


def _write_faces(
    file: BinaryIO, faces: Faces, corner: str, table: Indices, lines: list[tuple[int, str]]
) -> None:
    """In runs of one size, between which come the lines that name groups."""
    before: dict[int, str] = {}
    for face, line in lines:
        before[face] = f"{before.get(face, '')}{line}\n"
    cuts = {*np.flatnonzero(np.diff(faces.sizes, prepend=0)).tolist(), *before}
    starts = faces.starts
    for start, end in pairwise([*sorted(cut for cut in cuts if cut < len(faces)), len(faces)]):
        file.write(before.get(start, "").encode(errors="surrogateescape"))
        size = int(faces.sizes[start])
        run = table[starts[start] : starts[start] + size * (end - start)]
        _write_rows(file, "f" + f" {corner}" * size, run.reshape(end - start, -1))


def _write_rows(file: BinaryIO, form: str, table: NDArray[Any]) -> None:
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = table[start : start + _ROWS_AT_ONCE]
        file.write((f"{form}\n" * len(rows) % tuple(rows.ravel().tolist())).encode())
