"""Which of a folder's files are completed, and under what names."""

import os
from collections import Counter
from pathlib import Path

from pfnet_core.errors import PFNetError
from pfnet_core.formats import READABLE, is_scan, result_name

_COMPANIONS = (".mtl", ".png", ".jpg", ".jpeg", ".json", ".txt", ".bin")


def files_in(folder: Path, out: Path) -> tuple[list[Path], list[Path]]:
    """The scans, and all else: other files, and folders that are hidden, linked or locked."""
    if out.is_file() or out.resolve() == folder.resolve():
        raise PFNetError(f"The results of {folder} need a folder of their own, not {out}.")
    scans, others = list[Path](), list[Path]()
    for root, folders, names in os.walk(folder, onerror=lambda e: others.append(Path(e.filename))):
        for name in folders.copy():
            path = Path(root, name)
            is_results = path.resolve() == out.resolve()
            if is_results or name.startswith(".") or path.is_symlink():
                folders.remove(name)
                others.extend([] if is_results else [path])
        for file in (Path(root, name) for name in names):
            wanted = not file.name.startswith(".") and os.path.isfile(file) and is_scan(file)  # noqa: PTH113
            (scans if wanted else others).append(file)
    if not scans:
        raise PFNetError(f"{folder} holds no {', '.join(READABLE)} file.")
    return sorted(scans), sorted(others)


def targets_for(files: list[Path], root: Path, out: Path) -> dict[Path, Path]:
    """The same names, as PLY where a format cannot hold a result. No two inputs share an output."""
    wishes = {file: file.with_name(result_name(file)) for file in files}
    rivals, taken = Counter(wishes.values()), set(files)
    targets = {}
    for file, wish in wishes.items():
        if wish != file and rivals[wish] > 1:
            wish = file.with_name(f"{file.name}.ply")
            while wish in taken or wish in rivals:
                wish = wish.with_name(f"{wish.name}.ply")
            taken.add(wish)
        targets[file] = out / wish.relative_to(root)
    return targets


def why_skipped(path: Path) -> str:
    """For one of the others that `files_in` gives."""
    if path.name.startswith("."):
        return "it is hidden"
    if os.path.islink(path) and not os.path.isfile(path):  # noqa: PTH113, PTH114
        return "it links to a folder, or to nothing"
    if not os.path.isfile(path):  # noqa: PTH113
        return "it cannot be opened"
    if path.suffix.lower() in _COMPANIONS:
        return "it is no scan itself, and is read only by a scan that needs it"
    return "it is not a scan of a known kind"
