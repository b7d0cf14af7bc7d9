"""The holes in docs/surfaces.md: python -m benchmarks.holes [SHAPES ...].

Without arguments, the vases. Otherwise each is a data set, whose validation shapes are used, or an
NPZ file with `ID/complete` for each object.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tyro

from benchmarks.vases import PROFILES, Vase
from pfnet_core import Frame, NotAnObjectError, complete, load_model
from pfnet_core.cleaning.repeats import distinct
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.scans import gaps, score_scan
from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import dot
from pfnet_core.models import SCAN_MODEL
from pfnet_core.scans.filling import Method
from pfnet_core.surfaces.surfels import Surfels

_COVERED = 0.005
_HOLE_RADII = 0.15, 0.3


def main(shapes: tuple[str, ...] = (), /, count: int = 30) -> None:
    """`count` is the most shapes to take from each."""
    for source in shapes:
        _cut_and_filled(source, list(_shapes(source, count)))
    if not shapes:
        _vases()


def _vases() -> None:
    print("| vase | floor | filled by | mean error | least of a hole within 5 mm |")
    for seed, (profile, floor) in enumerate((p, f) for p in PROFILES for f in (False, True)):
        vase = Vase.scanned(profile, floor=floor, seed=seed)
        result = complete(vase.points)
        methods = ", ".join(Method(each).name.lower() for each in np.unique(result.methods))
        error = 1000 * vase.errors(result.points).mean()
        covered = min(np.mean(gaps(hole, result.points) < _COVERED) for hole in vase.holes)
        print(f"| {profile} | {floor} | {methods} | {error:.2f} mm | {covered:.1%} |", flush=True)


def _cut_and_filled(source: str, shapes: list[Points]) -> None:
    """Two holes in each. The error is from the truth's tangent planes, in % of its radius."""
    model, rng = load_model(SCAN_MODEL), np.random.default_rng(0)
    rows, patched = [], []
    for truth in shapes:
        centres, surfels = rng.choice(truth, len(_HOLE_RADII)), Surfels.of(truth, 8)
        scan = truth[(np.linalg.norm(truth[:, None] - centres, axis=2) > _HOLE_RADII).all(axis=1)]
        try:
            ours = complete(scan, model=model)
        except NotAnObjectError:
            continue
        row = []
        for new in (model.complete(scan, count="match").points, ours.points):
            nearest = surfels.nearest(new)[1]
            errors = np.abs(dot(new - truth[nearest], surfels.normals[nearest]))
            row += [
                100 * errors.mean() if len(new) else np.nan,
                score_scan(scan, new, truth).f_score,
            ]
        rows.append(row)
        patched.append(bool((ours.methods != Method.NETWORK).any()))
    for name, chosen in (("all", np.array(rows)), ("patched", np.array(rows)[patched])):
        if len(chosen):
            figures = "error {:.2f}, F {:.3f} by the network; {:.2f}, {:.3f} by the pipeline"
            print(
                f"{source}, {name} ({len(chosen)}): {figures.format(*np.nanmean(chosen, axis=0))}"
            )


def _shapes(source: str, count: int) -> Iterator[Points]:
    if Path(source).suffix == ".npz":
        with np.load(source) as arrays:
            clouds = [arrays[key].astype(float) for key in arrays if key.endswith("/complete")]
        clouds = clouds[:: -(-len(clouds) // count)]
    else:
        dataset = open_dataset(source)
        held_out = [n for n, entry in enumerate(dataset.entries) if entry.split == "val"]
        clouds = [dataset[n].points.astype(float) for n in held_out[:: -(-len(held_out) // count)]]
    return (Frame.of_complete(each).normalise(each[distinct(each)]) for each in clouds)


if __name__ == "__main__":
    tyro.cli(main)
