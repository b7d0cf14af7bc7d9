"""`pfnet complete`."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from pfnet_core.cli.folders import files_in, targets_for, why_skipped
from pfnet_core.cli.terminal import progress_bar
from pfnet_core.errors import PFNetError, explain
from pfnet_core.formats import (
    AmbiguousColumnsError,
    about_left_behind,
    check_not_source,
    check_writable,
    read_cloud,
    write_cloud,
)
from pfnet_core.formats.kinds import check_holds_faces
from pfnet_core.geometry import Cloud, Pose, Position
from pfnet_core.models import SCAN_MODEL, Completion, load_model
from pfnet_core.models.model import Model
from pfnet_core.pipeline.attributes import completed, object_of
from pfnet_core.pipeline.complete import complete
from pfnet_core.pipeline.meshing import surface_of, takes_a_surface, write_surface
from pfnet_core.pipeline.repair import Repair
from pfnet_core.pipeline.report import about_floor, about_strays, about_surface, hole_lines
from pfnet_core.scans.filling import layer_of
from pfnet_core.scans.unchanged import write_unchanged

_HOLES_SHOWN = 8


@dataclass(frozen=True, kw_only=True)
class Complete:
    """Complete a file, or each file in a folder. The result is in the input's coordinates."""

    source: Annotated[Path, tyro.conf.Positional, tyro.conf.arg(metavar="IN")]
    """A cloud, a mesh, or a folder of them."""
    out: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """A PLY, PCD, LAS, LAZ, XYZ, TXT, CSV, NPZ, OBJ, GLB or STL file; for a folder, another."""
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
    """A table's x, y and z, by name or by number from 1."""
    intrinsics: Annotated[
        tuple[float, float, float, float] | None, tyro.conf.arg(metavar="FX FY CX CY")
    ] = None
    """A depth image's camera, in pixels; by default, from a file beside it."""
    mesh: bool = False
    """Write a closed surface as PLY or NPZ. STL, OBJ and GLB are always one."""
    objects: bool = False
    """Write each object on a floor to a file of its own, as OUT-1, OUT-2 and so on."""
    no_floor: tyro.conf.FlagCreatePairsOff[bool] = False
    """Look for no floor: a large flat face belongs to the object."""
    skip: Annotated[tuple[int, ...], tyro.conf.arg(metavar="N ...")] = ()
    """Holes to leave open, by their numbers in the list that is printed."""
    list_holes: bool = False
    """Print every hole, and not only the first."""
    only_new: bool = False
    """Write the generated points alone."""
    overwrite: bool = False
    """Replace files that exist."""
    seed: int = 0
    """0 for any-scan's likeliest completion; any other for another plausible one."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""


def main(argv: Sequence[str]) -> None:
    options = tyro.cli(Complete, args=argv, prog="pfnet complete")
    model = load_model(options.model, options.device)
    if not options.source.is_dir():
        target = options.out
        if target.is_dir():
            (target,) = targets_for([options.source], options.source.parent, target).values()
        print(_complete_file(model, options.source, target, options))
        return
    files, others = files_in(options.source, options.out)
    for file in others:
        print(f"Skipped {file}: {why_skipped(file)}.", file=sys.stderr)
    targets, failures = targets_for(files, options.source, options.out), 0
    with progress_bar() as bar:
        for source, target in bar.track(targets.items(), description="Completing"):
            try:
                print(_complete_file(model, source, target, options))
            except Exception as error:  # no file may stop the rest
                named = "" if isinstance(error, PFNetError) else f"Cannot complete {source}. "
                print(f"pfnet: {named}{explain(error)}", file=sys.stderr)
                failures += 1
    if failures:
        raise PFNetError(f"{failures} of {len(targets)} files could not be completed.")


def _complete_file(model: Model, source: Path, target: Path, options: Complete) -> str:
    """Returns what to tell the user."""
    if options.mesh and options.only_new:
        raise PFNetError("A surface needs the measured points too: leave out --mesh or --only-new.")
    if options.mesh:
        check_holds_faces(target)
    if options.only_new:
        check_not_source(target, source)
    check_writable(target, overwrite=options.overwrite or options.objects)
    try:
        cloud = read_cloud(source, options.columns, intrinsics=options.intrinsics)
    except AmbiguousColumnsError as error:
        raise PFNetError(f"{error} Say which with --columns X Y Z.") from error
    for note in cloud.notes:
        print(f"{source}: {note}", file=sys.stderr)
    as_surface = options.mesh or (takes_a_surface(target, cloud) and not options.only_new)
    if as_surface and not cloud.mesh:
        check_not_source(target, source)
    try:
        result = complete(
            cloud,
            options.hole,
            model=model,
            pose=None if options.up == "auto" else Pose.with_up(options.up),
            category=options.category,
            count=options.points,
            min_confidence=options.min_confidence,
            skip=options.skip,
            find_floor=not options.no_floor,
            seed=options.seed,
        )
    except PFNetError as error:
        raise PFNetError(f"Cannot complete {source}. {error}") from error
    lacks = len(result.points) or (as_surface and (result.holes or not cloud.mesh))
    if not (lacks or options.objects):
        lines = [_write_unchanged(cloud, source, target, options)]
    else:
        whole = completed(cloud, result, model)
        lines = [
            _write(whole, result, path, number, as_surface, options)
            for path, number in _outputs(result, source, target, options)
        ]
        kind = f" Category: {result.category or 'none of the 16, so no parts'}."
        lines[-1] += _about_dropped(cloud) + kind * (model.segments and not result.layout)
        lines[-1] += _about_the_hole(result)
    return "\n".join(lines + ([] if cloud.generated.any() else _findings(result, options)))


def _outputs(
    result: Repair, source: Path, target: Path, options: Complete
) -> list[tuple[Path, int | None]]:
    """Each file, and the object that it holds alone."""
    if not options.objects:
        return [(target, None)]
    outputs = [(target.with_stem(f"{target.stem}-{s.number}"), s.number) for s in result.subjects]
    for path, _ in outputs:
        check_not_source(path, source)
        check_writable(path, overwrite=options.overwrite)
    return list(outputs)


def _write(
    whole: Cloud,
    result: Repair,
    path: Path,
    number: int | None,
    as_surface: bool,
    options: Complete,
) -> str:
    if as_surface:
        mesh = surface_of(whole, result, None if number is None else [number])
        left = about_left_behind(write_surface(path, whole, mesh, overwrite=options.overwrite))
        floor = " The floor is left out." * bool(result.layout and not whole.mesh)
        return f"Wrote {path}: {about_surface(mesh)}.{floor}{left}"
    saved = whole if number is None else object_of(whole, result, number)
    new = len(result.points) if number is None else int((result.objects == number).sum())
    measured = f"{int((~saved.generated).sum()):,} measured"
    if saved.mesh:
        measured = f"a mesh of {len(saved.mesh.faces):,} faces"
    what = f"{new:,} new points for {measured}."
    if options.only_new:
        if not new:
            return f"Nothing was added to object {number}, so {path} was not written."
        saved, what = layer_of(saved, generated=True), f"{what} It holds the new ones alone."
    left = about_left_behind(write_cloud(path, saved, overwrite=options.overwrite))
    return f"Wrote {path}: {what}{left}"


def _findings(result: Repair, options: Complete) -> list[str]:
    holes = hole_lines(result)
    shown = holes if options.list_holes else holes[:_HOLES_SHOWN]
    if more := len(holes) - len(shown):
        shown.append(f"and {more} more, which --list-holes shows")
    sought = options.objects and not (options.no_floor or options.hole)  # a mark may be the floor's
    notes = about_strays(result), about_floor(result) * bool(result.layout or sought)
    return [*filter(None, notes), *(f"  {line}" for line in shown)]


def _write_unchanged(cloud: Cloud, source: Path, target: Path, options: Complete) -> str:
    reason, advice = f"{source} looks complete", " To fill a place all the same, give --hole."
    if options.hole is None and cloud.generated.any():
        reason = f"{source} has been completed before"
    elif options.min_confidence:
        reason = f"no new point of {source} has a confidence of {options.min_confidence:g}"
        advice = " Try a lower --min-confidence."
    if options.only_new:
        return f"Nothing was added, as {reason}, so {target} was not written.{advice}"
    left = about_left_behind(write_unchanged(cloud, source, target))
    outcome = f"wrote it to {target} as it came."
    if source.suffix.lower() != target.suffix.lower():
        what = f"{len(cloud.mesh.vertices):,} vertices" if cloud.mesh else f"{len(cloud):,} points"
        outcome = f"wrote {what} to {target}.{_about_dropped(cloud)}"
    return f"Nothing was added, as {reason}: {outcome}{left}{advice}"


def _about_dropped(cloud: Cloud) -> str:
    return f" Ignored {cloud.dropped:,} that are not finite." * bool(cloud.dropped)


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
