"""Small captures whose true surface is known."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation


def ball(count=4000, seed=0):
    return Rotation.random(count, np.random.default_rng(seed)).apply([0, 0, 1])


def without(points, centre, radius):
    """The rest, and the hole."""
    inside = np.linalg.norm(points - centre, axis=1) < radius
    return points[~inside], points[inside]


def cup(count=5000, seed=0):
    """One skin, of radius 1 and height 2, standing on z = 0."""
    rng = np.random.default_rng(seed)
    turns, heights = rng.uniform(0, 2 * np.pi, count), rng.uniform(-0.5, 2, count)
    radii = np.sqrt(1 + 2 * heights.clip(max=0))
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights.clip(min=0)])


def cup_mesh(*inner):
    """The same skin as faces, and then any further (radius, height) of its profile."""
    profile = [(0, 0), (0.5, 0), *((1, z) for z in np.linspace(0, 2, 9)), *inner]
    return trimesh.creation.revolve(np.array(profile), sections=32)


def sampled(mesh, count, seed=0):
    return np.asarray(trimesh.sample.sample_surface(mesh, count, seed=seed)[0])


def tabletop(seed=0):
    """A floor, a ball with a hole and a smaller cup; with 0, 1 and 2 for their points."""
    rng = np.random.default_rng(seed)
    floor = rng.uniform(-4, 4, (3000, 3)) * (1, 1, 0)
    wall = cup(2500, seed)
    pieces = [
        floor[np.linalg.norm(floor - (2, 0, 0), axis=1) > 0.5],
        without(ball(3500, seed), (0, 1, 0), 0.45)[0] + (-1.5, 0, 1),
        0.5 * wall[wall[:, 2] > 0] + (2, 0, 0),
    ]
    points = np.concatenate(pieces)
    return points + rng.normal(0, 0.003, points.shape), np.repeat(range(3), [*map(len, pieces)])


def holed(mesh, *holes):
    """Without the faces around each (centre, radius)."""
    kept = np.ones(len(mesh.faces), bool)
    for centre, radius in holes:
        kept &= np.linalg.norm(mesh.triangles_center - centre, axis=1) > radius
    return mesh.submesh([np.flatnonzero(kept)], append=True)
