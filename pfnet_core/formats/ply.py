"""PLY. The libraries lose survey precision, or reject binary files that mix triangles and quads."""

import os
import re
from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats import splats
from pfnet_core.formats.common import check_count, cloud_of, usual_names, with_faces
from pfnet_core.formats.linked import beside, link_to, with_picture
from pfnet_core.formats.ply_elements import (
    TYPES,
    Lists,
    Properties,
    read_binary_element,
    read_header,
    read_text_element,
    write_elements,
)
from pfnet_core.formats.records import (
    check_no_more_bytes,
    check_no_more_lines,
    lines_of,
)
from pfnet_core.formats.storing import TEXTURE, axis_columns, flattened, numeric, with_colour_bytes
from pfnet_core.geometry import Cloud, Faces, Position, as_position
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import Fields, has_numbers, padded
from pfnet_core.geometry.mesh import Texture

_CORNERS = ("vertex_indices", "vertex_index")
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))
_EYE = ("view_px", "view_py", "view_pz")
_PICTURE = re.compile(rb"comment\s+TextureFile\s+(.+)", re.IGNORECASE)
_SENSOR = re.compile(rb"comment sensor" + rb" (-?[\d.]+(?:e[-+]?\d+)?)" * 3)


def read(path: Path) -> Cloud:
    with path.open("rb") as file:
        header, comments, text = read_header(lines := lines_of(file))
        header = [element for element in header if element.count and element.types]
        for element in header:
            if element.name == "vertex" and "packed_position" in element.types:
                raise PFNetError("its Gaussian splats are compressed; export them uncompressed")
            if element.name == "face":
                check_count(element.count, things="faces")
        if text:
            elements = {each.name: read_text_element(lines, each) for each in header}
            check_no_more_lines(lines)
        else:
            elements = {each.name: read_binary_element(file, each) for each in header}
            check_no_more_bytes(file, 4)
    if "vertex" not in elements:
        raise PFNetError("it holds no vertices")
    columns, lists = _apart(elements.pop("vertex"))
    cloud = splats.with_colours(cloud_of(columns))
    pictures = [os.fsdecode(found[1]) for found in map(_PICTURE.fullmatch, comments) if found]
    extras = [Extra(f"the list {name}", "ply", (name, each), True) for name, each in lists.items()]
    extras.append(Extra("", "ply", {name for name, each in columns.items() if each.ndim > 1}))
    if faces := _read_faces(elements, extras):
        texture = _read_texture(path, pictures, cloud.fields, faces)
        if texture:
            comments = [line for line in comments if not _PICTURE.fullmatch(line)]
            used = ("texcoord", "texnumber")
            fields = {name: each for name, each in faces.fields.items() if name not in used}
            faces = replace(faces, texture=texture, fields=fields)
        cloud = with_faces(cloud, faces)
    extras += [
        Extra("the comments", "ply", line) for line in comments if not _SENSOR.fullmatch(line)
    ]
    extras += [
        Extra(f"the element {name}", "ply", {name: each}, by_row=name != "camera")
        for name, each in elements.items()
    ]
    return replace(cloud, extras=tuple(extras), sensors=_sensors(comments, elements))


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    """An array is a list only where it was one: PDAL refuses lists among the vertices."""
    extras = cloud.extras_of("ply")
    vertices, left = _properties(cloud.fields, next((e for e in extras if isinstance(e, set)), ()))
    elements: dict[str, Properties] = {"vertex": {**axis_columns(cloud), **vertices}}
    comments = [b"comment sensor %r %r %r" % tuple(map(float, each)) for each in cloud.sensors]
    if cloud.mesh:
        faces = cloud.mesh.faces
        others, more = _properties(faces.fields, faces.fields)
        left += more
        elements["face"] = {_CORNERS[0]: Lists(faces.corners.astype(np.int32), faces.sizes)}
        elements["face"] |= others
        if texture := faces.texture:
            files = [each.file for each in texture.materials if each.file]
            if len(files) == len(texture.materials):
                links = (os.fsencode(link_to(each, path)) for each in files)
                comments += [b"comment TextureFile " + link for link in links]
                uv = Lists(texture.uv.astype(np.float32).ravel(), 2 * faces.sizes)
                elements["face"]["texcoord"] = uv
                if texture.face_materials.any():
                    elements["face"]["texnumber"] = texture.face_materials.astype(np.int32)
            else:
                left.append(TEXTURE)
    for extra in extras:
        if isinstance(extra, bytes):
            comments.append(extra)
        elif isinstance(extra, dict):
            elements = elements | {n: each for n, each in extra.items() if n not in elements}
        elif isinstance(extra, tuple):
            name, lists = extra
            sizes = padded(lists.sizes, len(cloud) - len(lists.sizes))
            elements["vertex"][name] = Lists(lists.values, sizes)
    write_elements(file, comments, elements)
    return left


def _apart(properties: Properties) -> tuple[Fields, dict[str, Lists]]:
    """Those that can be fields, among them lists of one length; and the other lists."""
    fields, lists = {}, {}
    for name, each in properties.items():
        if not isinstance(each, Lists):
            fields[name] = each
        elif each.sizes[0] and (each.sizes == each.sizes[0]).all():
            fields[name] = each.values.reshape(len(each.sizes), -1)
        else:
            lists[name] = each
    return fields, lists


def _read_faces(elements: dict[str, Properties], extras: list[Extra]) -> Faces | None:
    """Takes them out of `elements`."""
    name = next((name for name in _CORNERS if name in elements.get("face", ())), None)
    if name is None or not isinstance(corners := elements["face"][name], Lists):
        return None
    properties = elements.pop("face")
    del properties[name]
    fields, lists = _apart(properties)
    faces = Faces(corners.values.astype(int), corners.sizes)
    if (uv := lists.pop("texcoord", None)) and (mapped := uv.sizes == 2 * faces.sizes).any():
        # Faces of several sizes, or some that have no texture.
        padding = np.zeros((len(faces), 2 * faces.sizes.max()), np.float32)
        slots = np.arange(padding.shape[1]) < (uv.sizes * mapped)[:, None]
        padding[slots] = uv.values[np.repeat(mapped, uv.sizes)]
        fields["texcoord"] = padding
    extras += [Extra(f"the list {name} of the faces") for name in lists]
    return replace(faces, fields=dict(zip(usual_names(fields), fields.values(), strict=True)))


def _read_texture(
    path: Path, pictures: list[str], vertices: Fields, faces: Faces
) -> Texture | None:
    materials = [with_picture(Path(name).stem, beside(path, name)) for name in pictures]
    if not materials or not all(materials):
        return None
    names = next((names for names in _UV_NAMES if has_numbers(vertices, names)), None)
    if (coordinates := faces.fields.get("texcoord")) is not None and coordinates.ndim == 2:
        uv = coordinates[np.arange(coordinates.shape[1]) < 2 * faces.sizes[:, None]].reshape(-1, 2)
    elif names:
        uv = np.column_stack([vertices[name] for name in names]).take(faces.corners, 0, mode="clip")
    else:
        return None
    numbers = faces.fields.get("texnumber", np.zeros(len(faces))).astype(int)
    return Texture(uv.astype(float), numbers, tuple(filter(None, materials)))


def _sensors(comments: list[bytes], elements: dict[str, Properties]) -> tuple[Position, ...]:
    if told := [found.groups() for found in map(_SENSOR.fullmatch, comments) if found]:
        return tuple(as_position(list(map(float, each))) for each in told)
    camera = _apart(elements.get("camera", {}))[0]
    if has_numbers(camera, _EYE):
        eye = np.array([camera[name][0] for name in _EYE])
        if eye.any() and np.isfinite(eye).all():  # PCL writes zeros where it knows none
            return (as_position(eye),)
    return ()


def _properties(fields: Fields, lists: Container[str]) -> tuple[Properties, list[str]]:
    fields, left = with_colour_bytes(fields)
    fields, texts = numeric(fields)
    properties: Properties = {}
    for name, values in fields.items():
        if name in lists and values.ndim == 2 and values.dtype.name in TYPES.values():
            sizes = np.full(len(values), values.shape[1])
            properties[name] = Lists(
                values.ravel(), sizes, np.uint32 if name != "texcoord" else np.uint8
            )
        else:
            for column in (
                flattened({name: values}) if values.ndim > 1 else {name: values}
            ).items():
                properties |= _storable(*column)
    return properties, left + texts


def _storable(name: str, values: NDArray[Any]) -> Fields:
    """PLY has no 64-bit integers, so those that no double holds become two halves."""
    if values.dtype.name in TYPES.values():
        return {name: values}
    for kind in (np.int32, np.float64):
        if values.dtype.kind != "f" and (values.astype(kind).astype(values.dtype) == values).all():
            return {name: values.astype(kind)}
    if values.dtype.kind == "f":
        return {name: values.astype(np.float64)}
    high = (values >> 32).astype(f"{values.dtype.kind}4")
    return {f"{name}_high": high, f"{name}_low": values.astype(np.uint32)}
