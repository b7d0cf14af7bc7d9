import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

seeds = st.integers(0, 2**31)
positions = st.tuples(*[st.floats(-2, 2)] * 3)
offsets = st.tuples(*[st.floats(-5e6, 5e6)] * 3)
units = st.sampled_from([0.01, 1.0, 25.4, 1000.0])
rotations = st.builds(lambda seed: Rotation.random(rng=seed).as_matrix(), seeds)


def clouds(smallest=2, largest=200):
    return st.builds(
        lambda seed, size: np.random.default_rng(seed).normal(size=(size, 3)),
        seeds,
        st.integers(smallest, largest),
    )


TILT = Rotation.from_euler("xyz", [100, 25, -40], degrees=True).as_matrix()
