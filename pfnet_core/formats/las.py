"""LAS and LAZ."""

import copy
import re
import struct
from pathlib import Path
from typing import Any, BinaryIO

import laspy
import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import AXES, HOLDS_MORE, IN_DEGREES, check_count, distinct
from pfnet_core.formats.storing import flattened, numeric
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, Fields

_LONGEST_NAME = 32
_ROWS_AT_ONCE = 500_000
_STEPS = 2e9
"""About how far a stored integer reaches from the offset."""
_VLR_HEADER, _EVLR_HEADER = 54, 60
_MODEL_TYPE, _GEOGRAPHIC, _GEOGRAPHIC_SYSTEM, _PROJECTED_SYSTEM = 1024, 2, 2048, 3072
"""GeoTIFF's keys."""
_PROJECTION = "LASF_Projection"
_OF_THE_FORMAT = {_PROJECTION, "LASF_Spec", "laszip encoded", "copc", "liblas"}
_FIRST_WKT_FORMAT = 6
_USUAL_CHUNK = 1_000_000


def read(path: Path) -> Cloud:
    _check_records(path)
    with laspy.open(path) as reader:
        header = reader.header
    check_count(header.point_count)
    if header.are_points_compressed:
        data = laspy.read(path, laz_backend=_decompressor(path, header))
    else:
        _check_size(path, header)
        data = laspy.read(path)
    check_count(header.point_count, len(data))
    if len(data) and _is_geographic(header) and (np.abs(data.xyz[:, :2]) <= (360, 90)).all():
        raise PFNetError(IN_DEGREES)
    names = [name for name in data.point_format.dimension_names if name.lower() not in AXES]
    owners = {record.user_id for record in _records(header)}
    extras = [Extra("the coordinate system" * (_PROJECTION in owners), "las", data.header)]
    extras += [Extra("the header's other records", "las")] * bool(owners - _OF_THE_FORMAT)
    notes = []
    # Compressed points cannot be counted without the header, which counts them twice.
    if header.are_points_compressed and (more := header.number_of_points_by_return.sum()) > len(
        data
    ):
        notes.append(f"Its header counts both {len(data):,} points, which were read, and {more:,}.")
        extras.append(Extra("any points beyond those that its header promises"))
    fields = {name: np.array(data[name]) for name in names}
    return Cloud(data.xyz, fields, extras=tuple(extras), notes=tuple(notes))


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    old = cloud.extras_of("las")
    header = _old_header(old[0], cloud.fields) if old else _new_header(cloud)
    if header.point_format.id >= _FIRST_WKT_FORMAT:
        header.global_encoding.wkt = True
    fields, left = _fields(cloud, header, as_read=bool(old))
    known = set(header.point_format.dimension_names)
    if new := [laspy.ExtraBytesParams(n, fields[n].dtype) for n in fields if n not in known]:
        header.add_extra_dims(new)
    compress = path.suffix.lower() == ".laz"
    # Names with accents are bytes to laspy, and go back as they came.
    with laspy.open(
        file, "w", closefd=False, header=header, do_compress=compress, encoding_errors="ignore"
    ) as writer:
        for start in range(0, len(cloud), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            record = laspy.ScaleAwarePointRecord.zeros(len(cloud.points[rows]), header=header)
            try:
                record.x, record.y, record.z = cloud.points[rows].T
            except OverflowError as error:
                raise PFNetError("a point lies beyond what its scale and offset reach") from error
            for name, values in fields.items():
                _store(record, header.point_format.dimension_by_name(name), values[rows])
            record.return_number = np.maximum(np.array(record.return_number), 1)
            record.number_of_returns = np.maximum(np.array(record.number_of_returns), 1)
            writer.write_points(record)
        if header.evlrs:
            writer.write_evlrs(header.evlrs)
    return left


def _check_records(path: Path) -> None:
    """laspy would go on reading empty records for as long as a damaged header says."""
    with path.open("rb") as file:
        start, size = file.read(247).ljust(247, b"\0"), path.stat().st_size
    (count,), (extended,) = (
        struct.unpack_from("<I", start, 100),
        struct.unpack_from("<I", start, 243),
    )
    if count * _VLR_HEADER > size or (start[25] >= 4 and extended * _EVLR_HEADER > size):
        raise PFNetError("its header is damaged")


def _check_size(path: Path, header: laspy.LasHeader) -> None:
    after = (header.start_of_first_evlr, header.start_of_waveform_data_packet_record)
    end = min([path.stat().st_size, *(at for at in after if at >= header.offset_to_point_data)])
    held = max(end - header.offset_to_point_data, 0) // header.point_format.size
    check_count(header.point_count, held)
    spare = header.offset_to_point_data + header.point_count * header.point_format.size
    if held > header.point_count and np.fromfile(path, np.uint8, 12, offset=spare).any():
        raise PFNetError(
            f"it holds {held:,} points, and its header promises {header.point_count:,}"
        )


def _decompressor(path: Path, header: laspy.LasHeader) -> laspy.LazBackend:
    """lazrs ends the process if it cannot get the memory that a damaged file asks for."""
    compressor, chunk = struct.unpack_from("<H10xI", header.vlrs.get("LasZipVlr")[0].record_data)
    if compressor == 1:
        raise PFNetError("it has LASzip's oldest compression; save it again with laszip or PDAL")
    with path.open("rb") as file:
        file.seek(header.offset_to_point_data)
        if (table := struct.unpack("<q", file.read(8))[0]) == -1:  # written as a stream
            file.seek(-8, 2)
            table = struct.unpack("<q", file.read(8))[0]
        if not 0 < table <= file.seek(0, 2) - 8:
            raise PFNetError("it is cut short in its compressed points")
        file.seek(table)
        (chunks,) = struct.unpack("<4xI", file.read(8))
    if chunks > min(header.point_count + 1, table):
        raise PFNetError("its table of compressed chunks is damaged")
    if chunk <= _USUAL_CHUNK and (chunks - 1) * chunk > header.point_count:
        raise PFNetError(HOLDS_MORE)
    parallel = chunk <= _USUAL_CHUNK < header.point_count
    return laspy.LazBackend.LazrsParallel if parallel else laspy.LazBackend.Lazrs


def _records(header: laspy.LasHeader) -> list[Any]:
    return [*header.vlrs, *(header.evlrs or ())]


def _is_geographic(header: laspy.LasHeader) -> bool:
    for record in _records(header):
        if isinstance(record, laspy.vlrs.known.WktCoordinateSystemVlr) and record.string.strip():
            first = re.search(r"(PROJ|GEOG|GEOC|GEOD|LOCAL_|ENG)\w*\[", record.string.upper())
            return bool(first and first[1] in ("GEOG", "GEOD"))
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for each in directories for key in each.geo_keys}
    if _MODEL_TYPE in keys:
        return keys[_MODEL_TYPE] == _GEOGRAPHIC
    return _GEOGRAPHIC_SYSTEM in keys and _PROJECTED_SYSTEM not in keys


def _old_header(header: laspy.LasHeader, fields: Fields) -> laspy.LasHeader:
    header = copy.deepcopy(header)
    for records in (header.vlrs, header.evlrs or []):  # COPC's index no longer fits the points
        records[:] = [record for record in records if record.user_id != "copc"]
    for record in header.evlrs or ():
        if isinstance(record.description, bytes):  # laspy writes these in ASCII alone
            record._description = record.description.decode("ascii", "ignore")
    if header.version.minor == 0:  # laspy does not write 1.0, whose points 1.1 has unchanged
        header.version, header.extra_vlr_bytes = laspy.header.Version(1, 1), b""
    if gone := [
        each.name
        for each in header.point_format.extra_dimensions
        if each.name not in fields
        or fields[each.name].dtype != (np.float64 if each.is_scaled else each.dtype.base)
    ]:
        header.remove_extra_dims(gone)
    return header


def _new_header(cloud: Cloud) -> laspy.LasHeader:
    """With the finest decimal scale that reaches every point."""
    header = laspy.LasHeader(version="1.4", point_format=6 if cloud.colours is None else 7)
    low, high = cloud.points.min(axis=0), cloud.points.max(axis=0)
    header.offsets = np.round((low + high) / 2)
    reach = max(np.abs([low - header.offsets, high - header.offsets]).max(), 1e-3)
    header.scales = np.full(3, 10.0 ** np.ceil(np.log10(reach / _STEPS)))
    return header


def _fields(cloud: Cloud, header: laspy.LasHeader, *, as_read: bool) -> tuple[Fields, list[str]]:
    """Under LAS's own names where they fit there, and otherwise as extra dimensions."""
    dimensions = {each.name: each for each in header.point_format.dimensions}
    fields = {name: cloud.fields[name] for name in dimensions if as_read and name in cloud.fields}
    if not as_read and (colours := cloud.colours) is not None:
        fields |= zip(COLOUR, np.rint(65535 * colours).astype(np.uint16).T, strict=True)
    rest, left = numeric(
        flattened({n: each for n, each in cloud.fields.items() if n not in fields})
    )
    standard = {_bare(n): each for n, each in dimensions.items() if n.lower() not in AXES}
    for name, values in rest.items():
        own = standard.get(_bare(name))
        if own and own.name not in fields and _fits(values, own):
            fields[own.name] = values.astype(own.dtype or np.uint8)
        else:
            short = (f"source_{name}" if {name, name.lower()} & set(dimensions) else name)[
                :_LONGEST_NAME
            ]
            if short in fields:
                short = distinct([*fields, short[:-6]])[-1]
            fields[short] = values
    fields["synthetic"] = fields.get("synthetic", 0) | cloud.generated.astype(np.uint8)
    return fields, left


def _bare(name: str) -> str:
    """gps_time is GpsTime to PDAL, and scalar_Gps_Time to CloudCompare."""
    return name.lower().removeprefix("scalar_").replace("_", "")


def _fits(values: NDArray[Any], dimension: laspy.DimensionInfo) -> bool:
    if dimension.kind is laspy.DimensionKind.FloatingPoint:
        return bool((values.astype(dimension.dtype).astype(values.dtype) == values).all())
    whole = values == np.rint(values)
    return bool((whole & (values >= dimension.min) & (values <= dimension.max)).all())


def _store(record: Any, dimension: laspy.DimensionInfo, values: NDArray[Any]) -> None:
    if not dimension.is_scaled:
        record[dimension.name] = values
        return
    stored = record.array[dimension.name]
    offsets = 0 if dimension.offsets is None else dimension.offsets
    values = (values - offsets) / (1 if dimension.scales is None else dimension.scales)
    if stored.dtype.kind != "f":  # a new point's zero may lie beyond what the offset reaches
        values = np.rint(values).clip(np.iinfo(stored.dtype).min, np.iinfo(stored.dtype).max)
    stored[...] = values
