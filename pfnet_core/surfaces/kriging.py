"""A smooth function through noisy values, which knows how far it can be trusted."""

from dataclasses import dataclass

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values

_LENGTHS = 0.3, 1.0, 3.0
_NOISE_SHARES = np.geomspace(1e-9, 10, 21)


@dataclass(frozen=True, eq=False)
class Kriging:
    """A Gaussian process with a Matérn 5/2 kernel, over points of about unit extent."""

    sites: Points
    length: float
    weights: Values
    whitening: Values
    variance: float
    noise: float
    """The standard deviation of what it leaves unexplained at the sites."""

    @classmethod
    def fit(cls, sites: Points, values: Values, counts: Values) -> "Kriging":
        """With the likeliest length and noise. Each value is the mean of `counts` samples."""
        distances, root = scipy.spatial.distance.cdist(sites, sites), np.sqrt(counts)
        fits = []
        for length in _LENGTHS:
            spectrum, basis = np.linalg.eigh(root[:, None] * _matern(distances / length) * root)
            spectra = spectrum.clip(min=0) + _NOISE_SHARES[:, None]
            projected = basis.T @ (root * values)
            variances = (projected**2 / spectra).mean(axis=1) + 1e-30
            costs = np.log(variances) + np.log(spectra).mean(axis=1)
            best = costs.argmin()
            whitening = root[:, None] * basis / np.sqrt(spectra[best])
            weights = whitening @ (projected / np.sqrt(spectra[best]))
            noise = float(np.sqrt(variances[best] * _NOISE_SHARES[best]))
            fit = cls(sites, length, weights, whitening, variances[best], noise)
            fits.append((costs[best], fit))
        return min(fits, key=lambda each: each[0])[1]

    def __call__(self, points: Points) -> Values:
        return self._kernel(points) @ self.weights

    def deviation(self, points: Points) -> Values:
        """The standard deviation of the error to expect at each of `points`."""
        explained = ((self._kernel(points) @ self.whitening) ** 2).sum(axis=1)
        return np.sqrt(self.variance * (1 - explained).clip(min=0))

    def _kernel(self, points: Points) -> Values:
        return _matern(scipy.spatial.distance.cdist(points, self.sites) / self.length)


def _matern(distances: Values) -> Values:
    scaled = np.sqrt(5) * distances
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)
