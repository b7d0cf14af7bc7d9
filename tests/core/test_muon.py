import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pfnet_core.training.muon import Muon
from tests.strategies import seeds

RATE = 0.01


def first_steps(*gradients):
    weights = [torch.zeros_like(each) for each in gradients]
    for weight, gradient in zip(weights, gradients, strict=True):
        weight.grad = gradient.clone()
    Muon(weights, RATE, 0.0, torch.float32).step()
    return weights


def noise(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@settings(max_examples=10)
@given(seeds, st.sampled_from([(64, 128), (160, 64)]), st.sampled_from([1e-4, 1, 1e3]))
def test_a_matrix_steps_downhill_and_about_as_far_in_every_direction(seed, shape, scale):
    gradient = scale * noise(seed, *shape)
    (step,) = first_steps(gradient)
    lengths = torch.linalg.svdvals(step) / (0.2 * max(shape) ** 0.5 * RATE)
    assert 0.6 < lengths.min() <= lengths.max() < 1.25
    assert torch.cosine_similarity(step.flatten(), gradient.flatten(), dim=0) < -0.85


def test_matrices_of_one_shape_do_not_mix():
    first, second = noise(0, 2, 64, 64)
    torch.testing.assert_close(first_steps(first, 50 * second)[0], first_steps(first)[0])


@given(seeds, st.sampled_from([(5,), (3, 64), (2, 3, 4)]))
def test_other_weights_take_adams_step(seed, shape):
    gradient = noise(seed, *shape)
    expected = -0.5 * RATE * gradient.sign()
    torch.testing.assert_close(first_steps(gradient)[0], expected, rtol=0.01, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_it_fits_a_linear_map_and_leaves_unused_weights_alone(dtype):
    inputs, truth = noise(0, 128, 64), 0.1 * noise(1, 64, 64)
    weight, unused = torch.zeros(64, 64, requires_grad=True), torch.ones(64, 64)
    optimizer, losses = Muon([weight, unused], RATE, 0.01, dtype), []
    for _ in range(100):  # a step moves 0.016 along each axis, and the longest is about 1.6
        optimizer.zero_grad()
        losses.append((inputs @ (weight - truth)).square().mean())
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.05 * losses[0]
    assert (unused == 1).all()
