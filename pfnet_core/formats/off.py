"""OFF, with the normals and colours of its variants."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import HOLDS_MORE, check_count, with_faces
from pfnet_core.formats.records import as_declared
from pfnet_core.geometry import Cloud, Faces
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields

_START = re.compile(r"(ST)?(C?)(N?)(C?)OFF(.*)")


def read(path: Path) -> Cloud:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = filter(None, (line.partition("#")[0].replace(",", ".").strip() for line in file))
        if not (start := _START.fullmatch(next(lines, ""))):
            raise PFNetError("it does not start as an OFF file does")
        count, face_count = map(int, (start[5].strip() or next(lines)).split()[:2])
        check_count(count)
        check_count(face_count, things="faces")
        table = np.loadtxt(islice(lines, count), ndmin=2)
        check_count(count, len(table))
        corners, sizes, colours = list[int](), list[int](), list[float]()
        for line in islice(lines, face_count):
            size, *words = line.split()
            if not 0 <= int(size) <= len(words):
                break
            sizes.append(int(size))
            corners += map(int, words[: sizes[-1]])
            colours += map(float, words[sizes[-1] :][:3])
        if len(sizes) < face_count:
            raise PFNetError(f"it is cut short in its {face_count:,} faces")
        if next(lines, "").strip("\0\x1a"):
            raise PFNetError(HOLDS_MORE)
    if table.shape[1] < 3:
        raise PFNetError("its vertices do not have three coordinates")
    names: tuple[str, ...] = NORMAL * bool(start[3]) + COLOUR * bool(start[2] or start[4])
    has_alpha = COLOUR[0] in names and table.shape[1] > 3 + len(names) + 2 * bool(start[1])
    names += ("alpha",) * has_alpha + ("s", "t") * bool(start[1])
    names += tuple(f"column_{n + 1}" for n in range(3 + len(names), table.shape[1]))
    faces = Faces(np.array(corners, np.int64), np.array(sizes, np.int64))
    extras = []
    if colours and len(colours) == 3 * face_count:
        faces.fields.update(_named(COLOUR, np.reshape(colours, (-1, 3))))
    elif colours:
        extras.append(Extra("the colours of the faces"))
    fields = _named(names, table[:, 3:])
    return with_faces(Cloud(table[:, :3].copy(), fields, extras=tuple(extras)), faces)


def _named(names: tuple[str, ...], table: NDArray[Any]) -> Fields:
    columns = zip(names, table.T, strict=False)
    return {name: as_declared(name, values, np.dtype(np.float32)) for name, values in columns}
