"""Inputs and comparisons for the cases. References are computed on the CPU."""

import torch


def normal(*shape, dtype=torch.float32, seed=0):
    generator = torch.Generator().manual_seed(seed + sum(shape))
    return torch.randn(shape, generator=generator).to(dtype)


def integers(limit, *shape, dtype=torch.int32):
    return torch.randint(limit, shape, generator=torch.Generator().manual_seed(limit), dtype=dtype)


def empty(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="cuda")


def zeros(*shape, dtype=torch.float32):
    return torch.zeros(shape, dtype=dtype, device="cuda")


def assert_near(result, expected, tolerance=1e-5):
    torch.testing.assert_close(
        result.cpu().double(), expected.double(), rtol=tolerance, atol=tolerance
    )


def assert_equal(result, expected):
    assert_near(result, expected, 0)
