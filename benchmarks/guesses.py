"""Other seeds' completions, in docs/results.md: python -m benchmarks.guesses PAIRS.npz.

The file holds `ID/partial` and `ID/complete` for each object.
"""

from pathlib import Path

import numpy as np
import tyro

from pfnet_core import Frame, complete, load_model
from pfnet_core.evaluation.scans import NEAR, gaps, score_scan
from pfnet_core.models import SCAN_MODEL


def main(pairs: Path, /, model: str = SCAN_MODEL, seeds: int = 4) -> None:
    """Hold the guesses of seeds from 1 against the truth, and against the likeliest."""
    loaded, errors, confidences, disputed = load_model(model), [], [], []
    with np.load(pairs) as arrays:
        for name in [key.removesuffix("/partial") for key in arrays if key.endswith("/partial")]:
            partial, truth = (arrays[f"{name}/{k}"].astype(float) for k in ("partial", "complete"))
            guesses = [complete(partial, model=loaded, seed=seed) for seed in range(seeds + 1)]
            errors.append([score_scan(partial, each.points, truth).chamfer for each in guesses])
            near = NEAR * Frame.of_complete(truth).radius
            for other in guesses[1:]:
                confidences.append(np.asarray(other.confidence))
                disputed.append(gaps(other.points, guesses[0].points) > near)
    table = np.array(errors)
    confidence, apart = np.concatenate(confidences), np.concatenate(disputed)
    print(f"CD-L1: the likeliest {table[:, 0].mean():.2f}, the others {table[:, 1:].mean():.2f}")
    print(f"the best of each scan's {seeds + 1}: {table.min(axis=1).mean():.2f}")
    print(f"{apart.mean():.0%} of the others' points are not near the likeliest's")
    print(f"confidence: {confidence[apart].mean():.2f}; the rest {confidence[~apart].mean():.2f}")


if __name__ == "__main__":
    tyro.cli(main)
