"""The minimal matching distance (Yuan et al., 2018), for outputs that have no truth."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.metrics import chamfer_l2, checked
from pfnet_core.geometry import Indices, Points

SHORTLIST = 32
_CELLS = 56
"""Along the references' longest side."""


def minimal_matching_distance(output: ArrayLike, references: Iterable[ArrayLike]) -> float:
    """The least `chamfer_l2` between `output` and any of `references`."""
    if not (distances := [chamfer_l2(output, each) for each in references]):
        raise PFNetError("The minimal matching distance needs at least one reference.")
    return min(distances)


class References:
    """Thousands of clouds, too many to measure each: a coarse grid picks those that could match."""

    def __init__(self, clouds: Iterable[Points]) -> None:
        self.clouds: Sequence[Points] = [checked(each).astype(np.float32) for each in clouds]
        self._low = np.min([each.min(axis=0) for each in self.clouds], axis=0)
        sides = np.max([each.max(axis=0) for each in self.clouds], axis=0) - self._low
        self._step = sides.max() / _CELLS
        self._shape = np.rint(sides / self._step).astype(int) + 1
        size = int(self._shape.prod())
        self._fields = np.empty((size, len(self.clouds)), np.uint16)
        shares = []
        for number, cloud in enumerate(self.clouds):
            cells, share, self._fields[:, number] = self._gridded(cloud)
            shares.append(scipy.sparse.csr_array((share, cells, [0, len(cells)]), (1, size)))
        self._shares = scipy.sparse.vstack(shares)

    def shortlist(self, output: Points) -> list[Points]:
        """The `SHORTLIST` nearest by the Chamfer distance between occupied cells."""
        cells, share, field = self._gridded(output)
        estimates = share @ self._fields[cells] + self._shares @ field
        return [self.clouds[number] for number in np.argsort(estimates)[:SHORTLIST]]

    def _gridded(self, cloud: Points) -> tuple[Indices, NDArray[np.float32], NDArray[np.float32]]:
        """Its cells, their shares of its points, and every cell's squared distance from them."""
        places = np.rint((cloud - self._low) / self._step).clip(0, self._shape - 1).astype(int)
        cells, counts = np.unique(np.ravel_multi_index(places.T, self._shape), return_counts=True)
        empty = np.ones(self._shape, bool)
        empty.flat[cells] = False
        field = np.rint(scipy.ndimage.distance_transform_edt(empty).ravel() ** 2)
        return cells, (counts / len(cloud)).astype(np.float32), field.astype(np.float32)
