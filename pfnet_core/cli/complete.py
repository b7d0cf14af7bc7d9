"""`pfnet complete`."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from pfnet_core.cli.terminal import progress_bar
from pfnet_core.errors import PFNetError, explain
from pfnet_core.formats import (
    READABLE,
    WRITABLE,
    AmbiguousColumnsError,
    check_writable,
    read_cloud,
    write_cloud,
)
from pfnet_core.geometry import Cloud, Pose, Position
from pfnet_core.models import SCAN_MODEL, Completion, load_model
from pfnet_core.models.model import Model
from pfnet_core.pipeline.complete import complete
from pfnet_core.scans.filling import with_new_points, with_parts
from pfnet_core.scans.unchanged import write_unchanged


@dataclass(frozen=True, kw_only=True)
class Complete:
    """Complete a file, or each file in a folder. The result is in the input's coordinates."""

    source: Annotated[Path, tyro.conf.Positional, tyro.conf.arg(metavar="IN")]
    """A cloud, a mesh, or a folder of them."""
    out: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """A .ply, .pcd, .las, .laz, .xyz, .txt, .csv or .npz file; for a folder, another folder."""
    model: str = SCAN_MODEL
    """A bundled name, a weights file or a run folder."""
    hole: Annotated[Position | None, tyro.conf.arg(metavar="X Y Z")] = None
    """The rough centre of one region to fill, in the file's coordinates; by default, all."""
    up: Literal["x", "y", "z", "X", "Y", "Z", "auto"] = "auto"
    """The file's up axis, or auto to find the whole pose."""
    points: int | Literal["match"] = "match"
    """How many points to add, or match for the input's density."""
    min_confidence: float | None = None
    """Leave out new points below this, from 0 to 1; by default, the least sure are left out."""
    category: str | None = None
    """Such as Chair, to whose parts the labels are restricted; by default, predicted."""
    columns: Annotated[tuple[str, str, str] | None, tyro.conf.arg(metavar="X Y Z")] = None
    """A text table's x, y and z, by name or by number from 1."""
    only_new: bool = False
    """Write the generated points alone."""
    overwrite: bool = False
    """Replace files that exist."""
    seed: int = 0
    """For thinning the input and spreading the new points."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Complete, args=argv, prog="pfnet complete")
    model = load_model(options.model, options.device)
    if not options.source.is_dir():
        target = options.out
        if target.is_dir():
            (target,) = _targets([options.source], options.source.parent, target).values()
        print(_complete_file(model, options.source, target, options))
        return
    targets, failures = (
        _targets(_files_in(options.source, options.out), options.source, options.out),
        0,
    )
    with progress_bar() as bar:
        for source, target in bar.track(targets.items(), description="Completing"):
            try:
                print(_complete_file(model, source, target, options))
            except (PFNetError, OSError) as error:
                print(f"pfnet: {explain(error)}", file=sys.stderr)
                failures += 1
    if failures:
        raise PFNetError(f"{failures} of {len(targets)} files could not be completed.")


def _files_in(folder: Path, out: Path) -> list[Path]:
    if out.is_file() or out.resolve() == folder.resolve():
        raise PFNetError(f"The results of {folder} need a folder of their own, not {out}.")
    files = [
        file
        for file in sorted(folder.rglob("[!.]*"))
        if file.suffix.lower() in READABLE and file.is_file()
    ]
    if out.resolve().is_relative_to(folder.resolve()):  # earlier results are not scans
        files = [file for file in files if not file.resolve().is_relative_to(out.resolve())]
    if not files:
        raise PFNetError(f"{folder} holds no {', '.join(READABLE)} file.")
    return files


def _targets(files: list[Path], root: Path, out: Path) -> dict[Path, Path]:
    """The same names, as PLY where a format is only read. No two inputs share an output."""
    targets = {file: out / file.relative_to(root) for file in files}
    stems = Counter(file.with_suffix("") for file in files)
    for file, target in targets.items():
        if file.suffix.lower() not in WRITABLE:
            alone = stems[file.with_suffix("")] == 1
            targets[file] = target.with_name(f"{file.stem if alone else file.name}.ply")
    return targets


def _complete_file(model: Model, source: Path, target: Path, options: Complete) -> str:
    """Returns what to tell the user."""
    check_writable(target, overwrite=options.overwrite)
    try:
        cloud = read_cloud(source, options.columns)
    except AmbiguousColumnsError as error:
        raise PFNetError(f"{error} Say which with --columns X Y Z.") from error
    try:
        result = complete(
            cloud,
            options.hole,
            model=model,
            pose=None if options.up == "auto" else Pose.with_up(options.up),
            category=options.category,
            count=options.points,
            min_confidence=options.min_confidence,
            seed=options.seed,
        )
    except PFNetError as error:
        raise PFNetError(f"Cannot complete {source}. {error}") from error
    if not len(result.points):
        return _write_unchanged(cloud, source, target, options)
    whole = with_new_points(cloud, result.points, confidence=result.confidence)
    whole = with_parts(whole, model, result.pose, result.category)
    write_cloud(
        target, whole[len(cloud) :] if options.only_new else whole, overwrite=options.overwrite
    )
    added = f"{len(result.points):,} new points for {int((~cloud.generated).sum()):,} measured."
    added += " It holds the new ones alone." * options.only_new
    kind = f" Category: {result.category or 'none of the 16, so no parts'}." * model.segments
    return f"Wrote {target}: {added}{_about_dropped(cloud)}{kind}{_about_the_hole(result)}"


def _write_unchanged(cloud: Cloud, source: Path, target: Path, options: Complete) -> str:
    reason, advice = f"{source} looks complete", " To fill a place all the same, give --hole."
    if options.hole is None and cloud.generated.any():
        reason = f"{source} has been completed before"
    elif options.min_confidence:
        reason = f"no new point of {source} has a confidence of {options.min_confidence:g}"
        advice = " Try a lower --min-confidence."
    if options.only_new:
        return f"Nothing was added, as {reason}, so {target} was not written.{advice}"
    write_unchanged(cloud, source, target)
    outcome = f"wrote it to {target} as it came."
    if source.suffix.lower() != target.suffix.lower():
        kind = "points sampled from its faces" if cloud.from_mesh else "points"
        outcome = f"wrote {len(cloud):,} {kind} to {target}.{_about_dropped(cloud)}"
    return f"Nothing was added, as {reason}: {outcome}{advice}"


def _about_dropped(cloud: Cloud) -> str:
    return f" Dropped {cloud.dropped:,} that were not finite." * bool(cloud.dropped)


def _about_the_hole(result: Completion) -> str:
    if result.estimate is None:
        return ""
    decimals = max(0, 2 - math.floor(math.log10(result.frame.radius)))  # to 1% of the size
    places = [
        " ".join(f"{x:.{decimals}f}" for x in each.position) for each in result.estimate.candidates
    ]
    if not result.estimate.unsure:
        return f" The hole was found at {places[0]}."
    return f" Unsure of the hole: it took the first of {'; '.join(places)}. Choose with --hole."
