"""E57, through libE57Format. Each scan is put where its pose says."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from pye57 import libe57

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count
from pfnet_core.formats.stations import ORIENTATION, joined
from pfnet_core.geometry import Cloud, Points, as_position
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, white_of

_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
_COLOUR = ("colorRed", "colorGreen", "colorBlue")
_NORMAL = ("nor:normalX", "nor:normalY", "nor:normalZ")
_IMPLIED = re.compile(r"points|pose|guid|\w+(Bounds|Limits)")
_NUMBERS = (libe57.FloatNode, libe57.IntegerNode, libe57.ScaledIntegerNode)


def read(path: Path) -> Cloud:
    file = libe57.ImageFile(str(path), "r")
    try:
        root = file.root()
        nodes = _children(root["data3D"])
        check_count(sum(node["points"].childCount() for node in nodes))
        scans = [_scan(file, node) for node in nodes if node["points"].childCount()]
        cloud = joined(_in_one_colour_depth(scans))
        lost = list(dict.fromkeys(label for node in nodes for label in _unread(node)))
        lost += ["the photographs"] * (root.isDefined("images2D") and len(root["images2D"]) > 0)
        if root.isDefined("coordinateMetadata") and root["coordinateMetadata"].value():
            lost.append("the coordinate system")
        return replace(cloud, extras=tuple(map(Extra, lost)))
    finally:
        file.close()


def _scan(file: Any, node: Any) -> Cloud:
    fields = _records(file, node["points"])
    polar = not set(_CARTESIAN) <= set(fields)
    if polar and not set(_SPHERICAL) <= set(fields):
        raise PFNetError("one of its scans has no coordinates")
    points = np.column_stack([fields.pop(name) for name in (_SPHERICAL if polar else _CARTESIAN)])
    valid = (
        fields.pop(f"{'spherical' if polar else 'cartesian'}InvalidState", np.zeros(len(points)))
        == 0
    )
    turn, station = _pose(node)
    if set(_COLOUR) <= set(fields):
        colours = dict(zip(COLOUR, map(fields.pop, _COLOUR), strict=True))
        for (name, values), own in zip(colours.items(), _COLOUR, strict=True):
            limit = f"colorLimits/{own}Maximum"
            white = _value(node[limit]) if node.isDefined(limit) else 0
            if not white or white < values.max():
                white = white_of(colours)
            kind = np.uint8 if white <= 255 else np.uint16
            fields[name] = np.rint(values * (np.iinfo(kind).max / white)).astype(kind)
    if set(_NORMAL) <= set(fields):
        normals = np.column_stack([fields.pop(name) for name in _NORMAL]) @ turn.T
        fields |= zip(NORMAL, normals.astype(np.float32).T, strict=True)
    # A cloud merged from several scans has no pose, and its origin is no station.
    seen_from_there = polar or station.any() or "rowIndex" in fields
    points = (_cartesian(points) if polar else points) @ turn.T + station
    return Cloud(points, fields, sensors=(as_position(station),) * bool(seen_from_there))[valid]


def _in_one_colour_depth(scans: list[Cloud]) -> list[Cloud]:
    """Beside colours of 16 bits, those of 8 would be black."""
    channels = [(scan.fields, name) for scan in scans for name in COLOUR if name in scan.fields]
    if any(fields[name].dtype == np.uint16 for fields, name in channels):
        for fields, name in channels:
            if fields[name].dtype == np.uint8:
                fields[name] = fields[name] * np.uint16(257)
    return scans


def _unread(node: Any) -> list[str]:
    """Labels for what a scan holds beyond its points' numbers and its station."""
    prototype = libe57.StructureNode(node["points"].prototype())
    others = [child for child in _children(prototype) if not isinstance(child, _NUMBERS)]
    labels = [f"the field {child.elementName()}" for child in others]
    names = (child.elementName() for child in _children(node))
    labels += ["the scans' names and metadata"] * any(not _IMPLIED.fullmatch(n) for n in names)
    return labels + [ORIENTATION] * (not np.allclose(_pose(node)[0], np.eye(3)))


def _children(node: Any) -> list[Any]:
    return [node[number] for number in range(len(node))]


def _records(file: Any, points: Any) -> Fields:
    prototype, count = libe57.StructureNode(points.prototype()), points.childCount()
    fields, whole, buffers = {}, [], libe57.VectorSourceDestBuffer()
    for child in _children(prototype):
        if isinstance(child, _NUMBERS):
            fields[name := child.elementName()] = np.empty(count)
            buffers.append(libe57.SourceDestBuffer(file, name, fields[name], count, True, True))
            whole += [name] * isinstance(child, libe57.IntegerNode)
    reader = points.reader(buffers)
    try:
        check_count(count, reader.read())
    finally:
        reader.close()
    return fields | {
        n: fields[n].astype(np.int32) for n in whole if np.abs(fields[n]).max() < 2**31
    }


def _pose(node: Any) -> tuple[Points, Points]:
    def numbers(part: str, names: str, otherwise: list[float]) -> Points:
        if not (node.isDefined("pose") and node["pose"].isDefined(part)):
            return np.array(otherwise, float)
        return np.array([_value(node["pose"][part][name]) for name in names])

    quaternion = numbers("rotation", "xyzw", [0, 0, 0, 1])
    turn = scipy.spatial.transform.Rotation.from_quat(
        quaternion if quaternion.any() else [0, 0, 0, 1]
    )
    return turn.as_matrix(), numbers("translation", "xyz", [0, 0, 0])


def _value(node: Any) -> float:
    return float(node.scaledValue() if isinstance(node, libe57.ScaledIntegerNode) else node.value())


def _cartesian(polar: Points) -> Points:
    distance, azimuth, elevation = polar.T
    level = distance * np.cos(elevation)
    return np.column_stack(
        [level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
    )
