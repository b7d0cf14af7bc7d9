"""Exchanging clouds with other methods: our inputs go out, and their results come in."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from pfnet_core.datasets.synsets import SYNSETS, category_named
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.protocols import Case
from pfnet_core.evaluation.scans import NEAR, gaps
from pfnet_core.evaluation.suite import Key, Suite
from pfnet_core.formats import is_scan, read_cloud, write_cloud
from pfnet_core.geometry import Cloud, Frame, Points

_MANIFEST = "inputs.json"
_LABELS = "", "/fine", "_pred"
"""What other methods' scripts append to the name of their final cloud."""
_COPIED = 1e-3
"""In radii of the input: what rounding may have moved a point."""
_MOST = 0.9


def save_inputs(suite: Suite, folder: Path, keys: Iterable[Key]) -> None:
    """Under the names that `ResultFiles` looks for, with each hole's hint in a manifest."""
    if folder.is_file() or any(folder.glob("*")):
        raise PFNetError(f"{folder} is already in use: choose a new folder for the inputs.")
    inputs = {}
    for key in keys:
        question, name = suite.question(key), suite.file_name(key)
        # The benchmarks' readers expect single precision, which a survey's offsets would not bear.
        own_frame = suite.protocol == "stored" and not suite.dataset.benchmark
        points = question.partial if own_frame else question.partial.astype(np.float32)
        write_cloud(folder / name, Cloud(points))
        hole = question.hole if isinstance(question, Case) else None
        inputs[name] = {} if hole is None else {"hole": hole.tolist()}
    about = {"data": suite.dataset.name, "split": suite.split, "protocol": suite.protocol}
    text = json.dumps(about | {"inputs": inputs}, indent=1)
    (folder / _MANIFEST).write_text(text + "\n", encoding="utf-8")


class ResultFiles:
    """Clouds that were made elsewhere, found by category and id."""

    def __init__(self, folder: Path, suite: Suite) -> None:
        if not folder.is_dir():
            raise PFNetError(f"There is no folder of results at {folder}.")
        self.folder, self._suite = folder, suite
        self._files = defaultdict[str, list[Path]](list)
        for parent, _, names in os.walk(folder, followlinks=True):
            for name in names:
                if name[0] != "." and is_scan(file := Path(parent, name)):
                    first, *rest = file.relative_to(folder).with_suffix("").parts
                    first = category_named(first) if rest else first
                    self._files[_spelling("/".join([first, *rest]))].append(file)
        entries = suite.dataset.entries
        self._ids = Counter(entries[index].id for index in suite.dataset.indices(suite.split))
        self._keys_of = lru_cache(1)(suite.keys_of)
        self._check_manifest()

    def find(self, key: Key) -> Path | None:
        category, id_ = key.entry.category, key.entry.id
        synset = SYNSETS.get(category, category)
        names = [f"{category_named(category)}/{id_}", f"{synset}-{id_}"]
        names += [f"{category_named(key.entry.split)}/{each}/{id_}" for each in (category, synset)]
        if self._ids[id_] == 1:
            names.append(id_)
        endings = [f"/{key.view}"] if key.view else []
        if len(self._keys_of(key.index)) == 1:
            endings.append("")
        endings = [end + label for end in endings for label in _LABELS]
        spellings = dict.fromkeys(_spelling(name + end) for name in names for end in endings)
        files = [file for each in spellings for file in self._files.get(each, ())]
        if len(files) > 1:
            raise PFNetError(f"{files[0]} and {files[1]} are both results for {key}: keep one.")
        return files[0] if files else None

    def read(self, key: Key) -> Cloud:
        if not (file := self.find(key)):
            raise PFNetError(f"{self.folder} has no result for {key}.")
        cloud = read_cloud(file)
        if cloud.dropped:  # leaving them out would flatter the method
            raise PFNetError(f"{file} has {cloud.dropped:,} points that are not finite.")
        return cloud

    def _check_manifest(self) -> None:
        """The protocols share their files' names, so a manifest is the only sign of a mix-up."""
        if (file := self.folder / _MANIFEST).is_file():
            try:
                made_for = str(json.loads(file.read_bytes())["protocol"])
            except (ValueError, LookupError, TypeError):  # another program's
                return
            protocol = self._suite.protocol
            if made_for != protocol and not made_for.startswith("corners"):  # those name their cut
                raise PFNetError(f"{file} says that these are for {made_for}, not for {protocol}.")


def new_points_in(result: Cloud, partial: Points) -> Points:
    """What a result adds to `partial`, whether it copies the input, redraws it or leaves it out."""
    if "generated" in result.fields:
        return result.points[result.fields["generated"] == 1]
    radius = Frame.of_complete(partial).radius if np.ptp(partial, axis=0).any() else 1.0
    covered = np.quantile(gaps(partial, result.points), _MOST)
    if covered > 2 * NEAR * radius:
        return result.points
    reach = _COPIED if covered < _COPIED * radius else NEAR
    return result.points[gaps(result.points, partial) > reach * radius]


def _spelling(name: str) -> str:
    return name.lower().replace("_", " ")
