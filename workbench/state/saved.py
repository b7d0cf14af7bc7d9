"""A scene file: everything on screen, as versioned JSON."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from pfnet_core import PFNetError
from pfnet_core.datasets import BUILT_IN
from pfnet_core.geometry import Position
from pfnet_core.models.loading import find_weights
from pfnet_core.models.registry import all_models
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_json, to_json
from workbench.state.document import Document, ScanFile
from workbench.state.drawing import MAX_PANES, MIN_PANES
from workbench.state.evaluator import Scoring
from workbench.state.jobs.holding import fingerprint
from workbench.state.migration import upgraded
from workbench.state.plate import Plate
from workbench.state.work import Work

FORMAT_VERSION = 3

Showing = Literal["explore", "compare", "evaluate"]


@dataclass(frozen=True)
class Orbit:
    """Where a camera is, whatever the size of its picture."""

    yaw: float
    pitch: float
    distance: float
    target: Position
    orthographic: bool = False


@dataclass(frozen=True, kw_only=True)
class SavedScene:
    showing: Showing
    camera: Orbit
    work: Work
    aside: Work | None = None
    scoring: Scoring | None = None
    plate: Plate | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    """By model, the SHA-256 of its weights when the scene was saved."""
    last_seen_at: dict[str, str] = field(default_factory=dict)
    """In the file, paths are relative to it. Those that leave its folder are also here in full."""

    def __post_init__(self) -> None:
        panes = self.work.panes
        if (panes or self.showing == "compare") and not MIN_PANES <= len(panes) <= MAX_PANES:
            raise PFNetError(f"A scene has {MIN_PANES} to {MAX_PANES} panes.")

    def with_paths(self, change: Callable[[str], str]) -> "SavedScene":
        def changed(name: str) -> str:
            return name if name in ("", *BUILT_IN, *all_models()) else change(name)

        def moved(work: Work) -> Work:
            source, truth, model = work.document.source, work.document.reference, work.choices.model
            if isinstance(source, ScanFile):
                source = replace(source, path=change(source.path))
            else:
                source = replace(source, data=changed(source.data), converted="")
            truth = truth and replace(truth, path=change(truth.path))
            return replace(
                work,
                document=replace(work.document, source=source, reference=truth),
                choices=replace(work.choices, model=model and changed(model)),
                panes=tuple(replace(pane, model=changed(pane.model)) for pane in work.panes),
            )

        return replace(
            self,
            work=moved(self.work),
            aside=self.aside and moved(self.aside),
            scoring=self.scoring
            and replace(self.scoring, methods=tuple(map(changed, self.scoring.methods))),
            plate=self.plate and self.plate.with_paths(changed),
            hashes={changed(model): digest for model, digest in self.hashes.items()},
        )


def write_scene(scene: SavedScene, file: Path) -> None:
    works = [each for each in (scene.work, scene.aside) if each]
    models = [each.choices.model_for(each.document) for each in works]
    models += [pane.model for each in works for pane in each.panes if pane.model]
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
    stored = from_json(SavedScene, text, file, FORMAT_VERSION, lambda old: upgraded(old, file))

    def found(name: str) -> str:
        beside = (file.resolve().parent / name).resolve()
        return str(beside) if beside.exists() else stored.last_seen_at.get(name, str(beside))

    def checked(work: Work) -> Work:
        document = work.document
        if (scan := document.file) and fingerprint(scan.path) != scan.fingerprint:
            # Its marks, cuts and frame were for other points too.
            source = replace(scan, fingerprint="")
            document = Document(source, (), document.reference, document.rotation)
            work = replace(work, frame=None)
            changes.append(f"{scan.path} has changed, so it opens without the scene's edits.")
        if (truth := document.reference) and not Path(truth.path).exists():
            document = replace(document, reference=None)
            changes.append(f"The reference {truth.path} is gone, so the scene opens without it.")
        return replace(work, document=document)

    scene = stored.with_paths(found)
    changes = [
        f"The weights of {model} are not those that the scene was saved with."
        for model, digest in scene.hashes.items()
        if _hash_of(model) != digest
    ]
    aside = scene.aside
    if aside and (scan := aside.document.file) and not Path(scan.path).exists():
        aside = None
        changes.append(f"The scan {scan.path} is gone, so the scene opens without it.")
    return replace(scene, work=checked(scene.work), aside=aside and checked(aside)), changes


def _hash_of(model: str) -> str | None:
    try:
        with find_weights(model).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except PFNetError:  # it has no weights, or they are gone
        return None
