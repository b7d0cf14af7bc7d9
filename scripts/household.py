"""Choose the household models that the bundled weights were trained on.

    python scripts/household.py OUT /usr/share/sweethome3d/furniture/*.sh3f

The libraries are Sweet Home 3D's, as in Debian's sweethome3d-furniture 1.8.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import tyro

_IN_SHAPENET_PART = (
    r"chair|table$|table |desk|lamp|light|lantern|stool|bench|bank$|seat|sedan|car\b|beetle|ford"
    r"|peugeot|renault|chevrolet|suv|van$|knife$|mug|guitar|laptop|ibook|bag$|^cap$|headphones"
    r"|skateboard|plane|motorbike|yamaha"
)
"""Without its labels, they would teach that a chair is of none of its categories."""
_FLAT = r"plug|switch|socket|door$|window|arrow|bill |crossing|slot|carpet|rug|mat$|tatami"


def main(out: Path, libraries: list[Path], /) -> None:
    """Write each chosen model of LIBRARIES to the folder OUT, for `pfnet train --data`."""
    out.mkdir(parents=True, exist_ok=True)
    for library in libraries:
        with ZipFile(library) as archive:
            for model in _chosen(
                archive.read("PluginFurnitureCatalog.properties").decode("latin1")
            ):
                (out / f"{library.stem}-{Path(model).name}").write_bytes(archive.read(model))


def _chosen(catalogue: str) -> Iterator[str]:
    """The files of upright, solid things of other kinds than ShapeNet-Part's."""
    facts = dict(re.findall(r"(?m)^(\w+#\d+)=(.*?)\s*$", catalogue))
    for key, name in facts.items():
        kind, number = key.split("#")
        if kind == "name" and not (
            facts.get(f"doorOrWindow#{number}") == "true"
            or f"modelRotation#{number}" in facts
            or re.search(f"{_IN_SHAPENET_PART}|{_FLAT}", name, re.IGNORECASE)
        ):
            yield facts[f"model#{number}"].lstrip("/")


if __name__ == "__main__":
    tyro.cli(main)
