"""The bundled sample shapes, modelled in code because ShapeNet may not be redistributed.

They keep ShapeNet's pose (Y up, facing +X, symmetric across Z) and its usual proportions, so
that a network trained on ShapeNet can complete them.
"""

from pfnet_core.datasets.samples.catalogue import build_samples

__all__ = ["build_samples"]
