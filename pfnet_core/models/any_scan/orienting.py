"""Standing a scan up: the network votes on "up" and the heading from several poses."""

import numpy as np
import scipy
import torch
from numpy.typing import NDArray

from pfnet_core.geometry import Points
from pfnet_core.models.any_scan import heads
from pfnet_core.models.any_scan.network import AnyScan

_UPS, _HEADINGS = heads.UPS.double().numpy(), heads.HEADINGS.double().numpy()
_X, _Y, _Z = np.eye(3)
_VOTERS = 8
_ROUNDS = ((0, 27, 45), (0, 36))
"""The headings, as steps of `HEADINGS`, that each round of refinement looks from."""
_NEIGHBOURS, _STARTS, _MIN_SQUARE_SHARE = 16, 7, 0.45
_USUAL_UPS, _USUAL_BONUS = np.array([_Y, _Z]), 3.0
"""Files often stand upright already, so a vote near one of these axes counts more."""


def stand_up(network: AnyScan, cloud: Points) -> Points:
    """The rotation of `cloud`, a network's input, into ShapeNet's axes."""
    turns = scipy.spatial.transform.Rotation.random(_VOTERS, np.random.default_rng(0)).as_matrix()
    rotation = _levelled(np.eye(3), _vote(network, cloud, turns)[0])
    for steps in _ROUNDS:
        up, chances = _headings(network, cloud, rotation, steps)
        rotation = _levelled(about_y(-_peak(chances)) @ rotation, up)
    return rotation


def square_up(network: AnyScan, cloud: Points, rotation: Points) -> Points:
    """`rotation`, and then the least turn about Y that makes `cloud` square with the axes."""
    heading = _peak(_headings(network, cloud, rotation, _ROUNDS[0])[1])
    return about_y(np.pi / 4 - (heading + np.pi / 4) % (np.pi / 2)) @ rotation


def snapped(cloud: Points, rotation: Points) -> Points:
    """`rotation`, corrected to put flat faces square with the axes, if `cloud` has enough of them.

    The votes tell which way is up, but only to within several degrees.
    """
    patches = cloud[scipy.spatial.KDTree(cloud).query(cloud, _NEIGHBOURS)[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(patches.mT @ patches)
    normals, flatness = axes[..., 0], (1 - spreads[:, 0] / (spreads[:, 1] + 1e-12)) ** 4
    turns = scipy.spatial.transform.Rotation.random(_STARTS, np.random.default_rng(0)).as_matrix()
    frames = np.concatenate([rotation[None], turns @ rotation])
    for squarings in np.repeat([2, 3, 4], 5):
        # Each axis moves towards the normals near it, and the three are made square again.
        cosines = frames @ normals.T
        left, _, right = np.linalg.svd((cosines * _power(cosines, squarings) * flatness) @ normals)
        frames = left @ right
    shares = _power(frames @ normals.T, 4).sum(axis=1) @ flatness / (flatness.sum() + 1e-9)
    best = 0 if shares[0] > 0.98 * shares.max() else shares.argmax()
    if shares[best] < _MIN_SQUARE_SHARE:
        return rotation
    ways_up = scipy.spatial.transform.Rotation.create_group("O").as_matrix() @ frames[best]
    ways_up *= np.sign(np.linalg.det(frames[best]))
    return ways_up[np.einsum("kij,ij->k", ways_up, rotation * [[1], [2], [1]]).argmax()]


def _power(values: Points, squarings: int) -> Points:
    for _ in range(squarings):
        values = values * values
    return values


def about_y(angle: float) -> Points:
    return scipy.spatial.transform.Rotation.from_rotvec(angle * _Y).as_matrix()


def _headings(
    network: AnyScan, cloud: Points, rotation: Points, steps: tuple[int, ...]
) -> tuple[Points, NDArray[np.floating]]:
    turns = np.stack([about_y(_HEADINGS[step]) @ rotation for step in steps])
    up, chances = _vote(network, cloud, turns)
    rolled = [np.roll(each, -step) for each, step in zip(chances, steps, strict=True)]
    return up, np.sum(rolled, axis=0)


def _vote(network: AnyScan, cloud: Points, turns: Points) -> tuple[Points, NDArray[np.floating]]:
    """The likeliest "up" in `cloud`'s own axes, and each turn's chances of the headings."""
    batch = torch.from_numpy(cloud @ turns.mT).to(next(network.parameters()))
    ups, headings = (each.softmax(dim=1).cpu().numpy() for each in network.directions(batch))
    directions, chances = (_UPS @ turns).reshape(-1, 3), ups.flatten()
    bonus = 1 + _USUAL_BONUS * np.exp(40 * (_UPS @ _USUAL_UPS.T - 1)).sum(axis=1)
    up = _UPS[(bonus * (np.exp(40 * (_UPS @ directions.T - 1)) @ chances)).argmax()]
    for _ in range(4):  # mean shift, which is finer than the lattice
        up = (chances * np.exp(20 * (directions @ up - 1))) @ directions
        up /= np.linalg.norm(up)
    return up, headings


def _peak(chances: NDArray[np.floating]) -> float:
    near = chances * (np.cos(_HEADINGS - _HEADINGS[chances.argmax()]) > 0.95)
    return float(np.angle(near @ np.exp(1j * _HEADINGS)))


def _levelled(rotation: Points, up: Points) -> Points:
    tilt, _ = scipy.spatial.transform.Rotation.align_vectors([_Y], [rotation @ up])
    return tilt.as_matrix() @ rotation
