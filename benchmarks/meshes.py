"""The meshes in docs/surfaces.md: python -m benchmarks.meshes PAIRS.npz ...

Each file holds `ID/partial` and `ID/complete` for each object.
"""

from pathlib import Path

import numpy as np
import tyro

from pfnet_core import Cloud, NotAnObjectError, complete, completed, surface_of
from pfnet_core.evaluation.scans import chamfer_l1
from pfnet_core.geometry.surface import scatter
from pfnet_core.surfaces.measures import measure

_SAMPLES_A_TRUE_POINT = 3
"""They are thinned evenly to the truth's number, as a completed cloud is."""


def main(files: tuple[Path, ...], /) -> None:
    """Take each scan to a mesh with no options, and measure it as an STL file would hold it."""
    for file in files:
        with np.load(file) as arrays:
            names = [key.removesuffix("/partial") for key in arrays if key.endswith("/partial")]
            pairs = [
                [arrays[f"{n}/{each}"].astype(float) for each in ("partial", "complete")]
                for n in names
            ]
        rows = []
        for name, (partial, truth) in zip(names, pairs, strict=True):
            try:
                result = complete(scan := Cloud(partial))
            except NotAnObjectError:
                print(f"{name}: refused")
                continue
            mesh = surface_of(cloud := completed(scan, result), result)
            found = measure(mesh.vertices.astype(np.float32).astype(float), mesh.triangles)
            count, rng = _SAMPLES_A_TRUE_POINT * len(truth), np.random.default_rng(0)
            samples = scatter(mesh.vertices[mesh.triangles], count, rng)[0]
            is_sound = found.manifold and found.volume > 0
            rows.append((is_sound, chamfer_l1(samples, truth), chamfer_l1(cloud.points, truth)))
            print(
                "{}: closed and manifold {}, CD-L1 {:.2f}, the cloud's {:.2f}".format(
                    name, *rows[-1]
                ),
                flush=True,
            )
        sound, meshes, clouds = np.transpose(rows)
        print(f"{file.name}: {sound.sum():.0f} of {len(names)} are closed and manifold")
        print(f"CD-L1 {meshes.mean():.2f}, the clouds' {clouds.mean():.2f}")
        print(f"ratio {meshes.mean() / clouds.mean():.2f}, at worst {(meshes / clouds).max():.2f}")


if __name__ == "__main__":
    tyro.cli(main)
