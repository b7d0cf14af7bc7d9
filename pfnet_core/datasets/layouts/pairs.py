"""Partial and complete clouds, matched by name. PCN is one such folder."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pfnet_core.datasets.benchmarks import Benchmark, own_name
from pfnet_core.datasets.layouts.listing import Listing, Record
from pfnet_core.datasets.places import Place
from pfnet_core.datasets.shape import SPLITS, Entry, Split
from pfnet_core.datasets.splits import SPLIT_FOLDERS, assign_splits, split_named
from pfnet_core.datasets.synsets import SYNSETS, category_named
from pfnet_core.errors import PFNetError
from pfnet_core.formats import is_scan

_PCN_NAMES = ("Airplane", "Cabinet", "Car", "Chair", "Lamp", "Sofa", "Table", "Watercraft")
_PCN_SYNSETS = [SYNSETS[name] for name in _PCN_NAMES]
_PCN_COMPLETE = re.compile(rf"(train|val|test)/complete/({'|'.join(_PCN_SYNSETS)})/[^/]+\.pcd")
_ROLE = re.compile(r"(?:(.+)[-_. ])?(partial|complete|gt)s?", re.IGNORECASE)

_Key = tuple[Split | None, tuple[str, ...]]


def has_pcn_folders(path: Path) -> bool:
    return any(is_pcn_split(path / split) for split in SPLITS)


def is_pcn_split(path: Path) -> bool:
    return path.name in SPLITS and any((path / "complete" / each).is_dir() for each in _PCN_SYNSETS)


def list_pairs(root: Path, files: Sequence[str]) -> Listing | None:
    """None unless most of the clouds among `files` are called partial or complete."""
    start = len(os.path.join(root, ""))  # noqa: PTH118
    names = [file[start:].replace(os.sep, "/") for file in files if is_scan(Path(file))]
    complete, partial, notes = dict[_Key, str](), dict[_Key, str](), []
    for name in names:
        if not (parsed := _parse(name)):
            notes.append(f"{root / name} is called neither partial nor complete.")
        elif (first := (partial if parsed[0] else complete).setdefault(parsed[1], name)) != name:
            notes.append(f"{root / name} is the same cloud as {root / first}.")
    if not partial or 2 * (len(complete) + len(partial)) <= len(names):
        return None
    views = defaultdict[_Key, dict[str, Place]](dict)
    for (split, parts), name in partial.items():
        if (split, parts) in complete:
            views[split, parts][""] = Place(name)
        elif (split, parts[:-1]) in complete:
            views[split, parts[:-1]][parts[-1]] = Place(name)
        else:
            notes.append(f"{root / name} has no complete cloud.")
    if not views:
        raise PFNetError(
            f"No partial cloud in {root} has a complete one of its name, as partial/ID.ply has in "
            "complete/ID.ply."
        )
    notes += [
        f"{root / complete[key]} has no partial cloud." for key in complete if key not in views
    ]
    keys = [key for key in complete if key in views]
    named = [_category_and_id(parts) for _, parts in keys]
    splits = assign_splits([id_ for _, id_ in named], [split for split, _ in keys])
    records = [
        Record(Entry(id_, category, split), Place(complete[key]), views[key])
        for key, (category, id_), split in zip(keys, named, splits, strict=True)
    ]
    if all(map(_PCN_COMPLETE.fullmatch, complete.values())):
        return Listing(root, Benchmark.PCN, Benchmark.PCN, records, notes)
    return Listing(root, own_name(root), None, records, notes, any(split for split, _ in keys))


def _parse(name: str) -> tuple[bool, _Key] | None:
    """Whether a file is the partial one, and what it shares with the other."""
    *folders, stem = name.rpartition(".")[0].split("/")
    role, parts, split = None, [], split_named(folders)
    if split:  # only the first, since ShapeNet has a category called train
        folders.remove(next(each for each in folders if each.lower() in SPLIT_FOLDERS))
    for part in [*folders, stem]:
        if found := _ROLE.fullmatch(part):
            part, role = found[1], role or found[2].lower()
        if part:
            parts.append(part)
    return (role == "partial", (split, tuple(parts))) if role else None


def _category_and_id(parts: tuple[str, ...]) -> tuple[str, str]:
    texts = [part.encode(errors="replace").decode() for part in parts or ("shape",)]
    label, *rest = texts if len(texts) > 1 else ["All", *texts]
    return category_named(label), "/".join(rest)
