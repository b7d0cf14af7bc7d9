"""Measures, the protocols that models are scored under, and tables of the scores."""

from pfnet_core.evaluation.matching import minimal_matching_distance
from pfnet_core.evaluation.metrics import (
    chamfer_l1,
    chamfer_l2,
    density_aware_chamfer,
    f_score,
    fidelity,
)

__all__ = [
    "chamfer_l1",
    "chamfer_l2",
    "density_aware_chamfer",
    "f_score",
    "fidelity",
    "minimal_matching_distance",
]
