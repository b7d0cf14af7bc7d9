"""LAS and LAZ."""

import copy
from pathlib import Path
from typing import Any, BinaryIO

import laspy
import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES, check_count, numeric_columns
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import COLOUR, Fields

_LONGEST_NAME = 32
_ROWS_AT_ONCE = 500_000
_STEPS = 2e9
"""About how far a stored integer reaches from the offset."""


def read(path: Path) -> Cloud:
    with laspy.open(path) as reader:
        header = reader.header
        held = (path.stat().st_size - header.offset_to_point_data) // header.point_format.size
        check_count(header.point_count, None if header.are_points_compressed else max(held, 0))
        data = reader.read()
    check_count(header.point_count, len(data))
    names = [name for name in data.point_format.dimension_names if name.lower() not in AXES]
    return Cloud(data.xyz, {name: np.array(data[name]) for name in names}, las_header=data.header)


def write(file: BinaryIO, cloud: Cloud, suffix: str) -> None:
    header = _old_header(cloud) if cloud.las_header else _new_header(cloud)
    fields = _fields(cloud, header)
    known = set(header.point_format.dimension_names)
    header.add_extra_dims(
        [laspy.ExtraBytesParams(name, fields[name].dtype) for name in fields if name not in known]
    )
    with laspy.open(
        file, "w", closefd=False, header=header, do_compress=suffix == ".laz"
    ) as writer:
        for start in range(0, len(cloud), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            record = laspy.ScaleAwarePointRecord.zeros(len(cloud.points[rows]), header=header)
            try:
                record.x, record.y, record.z = cloud.points[rows].T
            except OverflowError as error:
                raise PFNetError("a point lies beyond what its scale and offset reach") from error
            for name, values in fields.items():
                record[name] = values[rows]
            writer.write_points(record)
        if header.evlrs:
            writer.write_evlrs(header.evlrs)


def _old_header(cloud: Cloud) -> laspy.LasHeader:
    header = copy.deepcopy(cloud.las_header)
    for records in (header.vlrs, header.evlrs or []):  # COPC's index no longer fits the points
        records[:] = [record for record in records if record.user_id != "copc"]
    return header


def _new_header(cloud: Cloud) -> laspy.LasHeader:
    """With the finest decimal scale that reaches every point."""
    header = laspy.LasHeader(version="1.4", point_format=6 if cloud.colours is None else 7)
    low, high = cloud.points.min(axis=0), cloud.points.max(axis=0)
    header.offsets = np.round((low + high) / 2)
    reach = max(np.abs([low - header.offsets, high - header.offsets]).max(), 1e-3)
    header.scales = np.full(3, 10.0 ** np.ceil(np.log10(reach / _STEPS)))
    return header


def _fields(cloud: Cloud, header: laspy.LasHeader) -> Fields:
    """Under LAS's own names where they fit there, and otherwise as extra dimensions."""
    dimensions = {each.name: each for each in header.point_format.dimensions}
    fields = {name: cloud.fields[name] for name in dimensions if name in cloud.fields}
    fields = fields if cloud.las_header else {}
    rest = {name: values for name, values in cloud.fields.items() if name not in fields}
    if not cloud.las_header and (colours := cloud.colours) is not None:
        fields |= zip(COLOUR, np.rint(65535 * colours).astype(np.uint16).T, strict=True)
        rest = {name: values for name, values in rest.items() if name not in COLOUR}
    for name, values in list(numeric_columns(Cloud(cloud.points, rest)).items())[len(AXES) :]:
        if (own := dimensions.get(name.lower())) and _fits(values, own):
            fields[own.name] = values.astype(own.dtype or np.uint8)
        else:
            fields[(f"source_{name}" if own else name)[:_LONGEST_NAME]] = values
    return fields


def _fits(values: NDArray[Any], dimension: laspy.DimensionInfo) -> bool:
    if dimension.kind is laspy.DimensionKind.FloatingPoint:
        return True
    whole = values == np.rint(values)
    return bool((whole & (values >= dimension.min) & (values <= dimension.max)).all())
