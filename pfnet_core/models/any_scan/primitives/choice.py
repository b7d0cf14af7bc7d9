"""Whether a scan is of a simple solid."""

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.models.any_scan.primitives.box import fit_box
from pfnet_core.models.any_scan.primitives.revolution import fit_revolution
from pfnet_core.models.any_scan.primitives.sample import BLUR, Primitive, Sample, blurs
from pfnet_core.models.any_scan.primitives.sphere import fit_sphere

_FITS = (fit_sphere, 0.9), (fit_box, 0.88), (fit_revolution, 0.75)
"""With the share of a scan that each must explain. A box errs wholly, where a ring errs alone."""
_ON_IT, _MIN_EXPECTED = 0.015, 0.8


def find_primitive(scan: Points, pool: Points, guess: Points) -> Primitive | None:
    """One that runs through `scan`, and whose hidden part the `guess` expects.

    `pool` is some of `scan`, in farthest-point order.
    """
    sample = Sample.of(scan, pool)
    for fit, min_explained in _FITS:
        found = fit(sample, guess)
        if found and np.mean(found.misses < _ON_IT) >= min_explained:
            probes = found.points[::5]
            hidden = probes[scipy.spatial.KDTree(pool).query(probes)[0] > BLUR / 2]
            if len(hidden) and np.mean(blurs(hidden, guess)) >= _MIN_EXPECTED:
                return found
    return None
