"""An OBJ's library of materials."""

import re
from pathlib import Path

from pfnet_core.formats.linked import beside, is_beside, link_to, put_beside, with_picture
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.mesh import Material

_PICTURE_OPTIONS = re.compile(r"^(?:-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))*\s+)*")
_MAP = re.compile(r"^([ \t]*(?:map_\w+|bump|norm|disp|decal)[ \t]+)(.+)", re.I | re.M)


def read_materials(path: Path, library: Path, extras: list[Extra]) -> dict[str, Material]:
    materials, name = dict[str, Material](), ""
    for line in library.read_text("utf-8-sig", "surrogateescape").splitlines():
        key, rest = [*line.split(maxsplit=1), "", ""][:2]
        if key == "newmtl":
            name = " ".join(rest.split())
        elif key == "Kd" and len(numbers := re.findall(r"\d*[.,]?\d+", rest)) == 3:
            colour = tuple(float(each.replace(",", ".")) for each in numbers)
            materials.setdefault(name, Material(name, colour))
        elif key.lower() == "map_kd":
            picture = _PICTURE_OPTIONS.sub("", rest)
            if material := with_picture(name, beside(library, picture) or beside(path, picture)):
                materials[name] = material
            else:
                extras.append(
                    Extra(f"the texture {picture}, which is not in its folder", "obj", [])
                )
    return materials


def link_to_library(library: Path, source: Path, path: Path) -> str:
    """As `link_to`. A copy names copies of the pictures that it had beside the mesh `source`."""
    if is_beside(library, path):
        return link_to(library, path)

    def relinked(line: re.Match[str]) -> str:
        picture = _PICTURE_OPTIONS.sub("", line[2])
        file = beside(library, picture) or beside(source, picture)
        return line[0].removesuffix(picture) + link_to(file, path) if file else line[0]

    text = _MAP.sub(relinked, library.read_text("utf-8-sig", "surrogateescape"))
    return put_beside(path, library.name, text.encode(errors="surrogateescape"))
