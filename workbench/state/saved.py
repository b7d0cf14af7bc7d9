"""A scene file: everything on screen, as versioned JSON. Imports no widgets."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pfnet_core import Frame, PFNetError
from pfnet_core.datasets import BUILT_IN, Dataset
from pfnet_core.geometry import Position
from pfnet_core.models.loading import find_weights
from pfnet_core.models.registry import all_models
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_json, to_json
from workbench.state.appearance import Look
from workbench.state.compare.panes import MAX_PANES, MIN_PANES, Pane
from workbench.state.cut import Cut
from workbench.state.outcome import Count
from workbench.state.scan.holding import fingerprint
from workbench.state.scan.setup import Choices, ScanFile, Setup

FORMAT_VERSION = 2

Showing = Literal["explore", "compare", "scan"]


@dataclass(frozen=True)
class ShapeName:
    data: str
    category: str
    id: str

    def index_in(self, dataset: Dataset) -> int:
        for index, entry in enumerate(dataset.entries):
            if (entry.category, entry.id) == (self.category, self.id):
                return index
        raise PFNetError(f"{dataset.name} has no {self.category} called {self.id}.")


@dataclass(frozen=True)
class SavedScan:
    file: ScanFile
    setup: Setup
    choices: Choices
    frame: Frame


@dataclass(frozen=True)
class Orbit:
    """Where a camera is, whatever the size of its picture."""

    yaw: float
    pitch: float
    distance: float
    target: Position


@dataclass(frozen=True, kw_only=True)
class SavedScene:
    showing: Showing
    camera: Orbit
    shape: ShapeName | None = None
    cut: Cut = field(default_factory=Cut)
    count: Count = None
    seed: int = 0
    model: str
    panes: tuple[Pane, ...]
    look: Look = field(default_factory=Look)
    scan: SavedScan | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    """By model, the SHA-256 of its weights when the scene was saved."""
    last_seen_at: dict[str, str] = field(default_factory=dict)
    """In the file, paths are relative to it. Those that leave its folder are also here in full."""

    def __post_init__(self) -> None:
        if (self.scan if self.showing == "scan" else self.shape) is None:
            raise PFNetError("The scene has nothing to show yet.")
        if not MIN_PANES <= len(self.panes) <= MAX_PANES:
            raise PFNetError(f"A scene has {MIN_PANES} to {MAX_PANES} panes.")

    def with_paths(self, change: Callable[[str], str]) -> "SavedScene":
        def changed(name: str) -> str:
            return name if name in BUILT_IN or name in all_models() else change(name)

        scan = self.scan and replace(
            self.scan,
            file=replace(self.scan.file, path=change(self.scan.file.path)),
            choices=replace(self.scan.choices, model=changed(self.scan.choices.model)),
        )
        return replace(
            self,
            shape=self.shape and replace(self.shape, data=changed(self.shape.data)),
            model=changed(self.model),
            panes=tuple(replace(pane, model=changed(pane.model)) for pane in self.panes),
            scan=scan,
            hashes={changed(model): digest for model, digest in self.hashes.items()},
        )


def write_scene(scene: SavedScene, file: Path) -> None:
    models = [scene.model, *(pane.model for pane in scene.panes)]
    models += [scene.scan.choices.model] if scene.scan else []
    folder, outside = file.resolve().parent, {}

    def relative(name: str) -> str:
        path = Path(name).expanduser().resolve()
        stored = path.as_posix()
        with suppress(ValueError):  # on another drive
            stored = Path(os.path.relpath(path, folder)).as_posix()
        if not path.is_relative_to(folder):
            outside[stored] = str(path)
        return stored if "/" in stored else f"./{stored}"  # or it could pass for a model's name

    hashes = {model: digest for model in models if (digest := _hash_of(model))}
    stored = replace(replace(scene, hashes=hashes).with_paths(relative), last_seen_at=outside)
    with replacing(file) as temporary:
        temporary.write_text(to_json(stored, FORMAT_VERSION), encoding="utf-8")


def read_scene(file: Path) -> tuple[SavedScene, list[str]]:
    """The scene with its paths in full, and a sentence for each thing that has changed since."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    stored = from_json(SavedScene, text, file, FORMAT_VERSION, _from_version_1)

    def found(name: str) -> str:
        beside = (file.resolve().parent / name).resolve()
        return str(beside) if beside.exists() else stored.last_seen_at.get(name, str(beside))

    scene = stored.with_paths(found)
    changes = [
        f"The weights of {model} are not those that the scene was saved with."
        for model, digest in scene.hashes.items()
        if _hash_of(model) != digest
    ]
    if scan := scene.scan:
        path = scan.file.path
        if scene.showing != "scan" and not Path(path).exists():
            scene = replace(scene, scan=None)
            changes.append(f"The scan {path} is gone, so the scene opens without it.")
        elif fingerprint(path) != scan.file.fingerprint:
            scene = replace(scene, scan=replace(scan, setup=replace(scan.setup, edits=())))
            changes.append(f"{path} has changed, so it opens without the scene's edits.")
    return scene, changes


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Its scans stood as in their files unless turned, and had new points of one colour."""
    defaults: dict[str, dict[str, Any]] = {
        "setup": {"rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]},
        "choices": {"model": "attention-pyramid", "shows_confidence": False},
    }
    with suppress(KeyError, TypeError):  # it has no scan, or damage that validation will name
        for name, values in defaults.items():
            fields["scan"][name] = values | fields["scan"][name]
    return fields


def _hash_of(model: str) -> str | None:
    try:
        with find_weights(model).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PFNetError:  # it has no weights, or they are gone
        return None
