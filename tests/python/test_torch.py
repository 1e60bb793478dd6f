"""Eager calls on PyTorch's tensors."""

from functools import partial

import numpy as np
import pytest
import smemkit
from torch_cases import assert_close, torch, uniform


def test_meta_tensors_give_shapes():
    result = smemkit.reduce(torch.empty(4, 5, dtype=torch.int8, device="meta"), 0)
    assert (result.shape, result.dtype, result.is_meta) == ((5,), torch.int64, True)


def test_a_meta_tensor_beside_a_real_one_is_refused():
    for function in (smemkit.add, smemkit.stencil):
        with pytest.raises(ValueError, match="is on meta; expected one device"):
            function(uniform(3), uniform(3, device="meta"))


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("requires_grad", [False, True])
def test_sparse_and_nested_tensors_are_refused(requires_grad):
    x = uniform(2, 3)
    nested = partial(torch.nested.nested_tensor, [x, x[:1]])
    for tensor in (x.to_sparse(), nested(), nested(layout=torch.jagged)):
        with pytest.raises(TypeError, match="expected a dense tensor"):
            smemkit.scan(tensor.requires_grad_(requires_grad))


def test_a_result_is_like_any_new_tensor(device):
    x = uniform(3, 4, device=device).T
    result = smemkit.reduce(x, 0, op="argmax")
    assert_close(result, x.argmax(0))
    assert smemkit.scan(x).is_contiguous()
    assert result.resize_(100).shape == (100,)
    with torch.inference_mode():
        assert smemkit.scan(x).is_inference()


def test_a_call_owes_nothing_to_the_like_ones_before_it(device):
    x, y = uniform(2, 5, device=device), uniform(5, device=device)
    assert_close(smemkit.add(x, x), 2 * x)
    assert_close(smemkit.add(x, y), x + y)
    expected = torch.tensor(smemkit.recurrence(y.cpu().numpy(), x.cpu().numpy()), device=device)
    assert_close(smemkit.recurrence(y, x), expected)
    assert_close(smemkit.recurrence(y, b=x), expected)
    assert_close(smemkit.recurrence(y, out=torch.empty_like(x), b=x), expected)
    assert_close(smemkit.scan(x, reverse=True), x.flip(1).cumsum(1).flip(1))
    assert_close(smemkit.scan(x, skip_nan=True), x.cumsum(1))
    assert smemkit.scan(x, dtype=torch.float32).dtype == torch.float32
    assert smemkit.scan(x, dtype=torch.float16).dtype == torch.float16

    smemkit.moving_average(x, (1, 3))
    with pytest.raises(TypeError, match=r"window is 3\.0"):
        smemkit.moving_average(x, (1, 3.0))
    for zero in (0.0, -0.0):
        least = smemkit.rank_filter(y.abs(), 3, "min", mode="constant", cval=zero)
        assert least[0].signbit().item() == np.signbit(zero)
    for weights in ([1.0], np.ones(1)):
        for factor in (2, 3):
            weights[0] = factor
            assert_close(smemkit.stencil(y, weights), factor * y)
            assert_close(smemkit.separable_filter(y, weights), factor * y)

    # With no axes, a factor is a number.
    assert smemkit.recurrence(y, y).dtype == torch.float64
    assert smemkit.recurrence(torch.tensor(0.5), y.half()).dtype == torch.float16
    assert smemkit.add(x, y.requires_grad_()).requires_grad


def test_ever_new_options_all_count(device):
    ones = torch.ones(2, dtype=torch.float64, device=device)
    for factor in [*range(600), 0]:
        assert smemkit.recurrence(factor, ones).tolist() == [1, 1 + factor]


def test_weights_may_lie_in_any_way(device):
    x, weights = uniform(9, device=device), np.array([1, 0, 1])
    misaligned = np.zeros(25, "u1")[1:].view("f8")
    misaligned[:] = weights
    expected = torch.tensor(smemkit.stencil(x.cpu().numpy(), weights), device=device)
    for same in (
        weights,
        weights.astype(">f4"),
        np.broadcast_to(weights, 3),
        np.uint8([7, 0, 1]).view(bool),
        misaligned,
        torch.tensor(weights),
        torch.tensor(weights, device=device),
    ):
        assert_close(smemkit.stencil(x, same), expected)


def test_autocast(device):
    ones = torch.ones(100_000, dtype=torch.float16, device=device)
    with torch.autocast(device, torch.float16):
        assert smemkit.reduce(ones).item() == 100_000
        assert smemkit.scan(ones)[-1].item() == 100_000
        assert smemkit.recurrence(1.0, ones)[-1].item() == 100_000
        assert smemkit.rolling(ones, 70_000, "sum")[-1].item() == 70_000
        assert smemkit.reduce(ones, op="max").dtype == torch.float16
        assert smemkit.add(ones, ones.float()).dtype == torch.float32
        weights = torch.ones(4, 4, device=device, requires_grad=True)
        product = smemkit.matmul(ones[:4], weights)
    assert product.dtype == torch.float16
    product.sum().backward()
    assert weights.grad.dtype == torch.float32


def test_the_profiler_sees_the_ops_of_a_training_step():
    a = torch.rand(3, 4, requires_grad=True)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        smemkit.reduce(smemkit.scan(a)).backward()
    assert {"smemkit::scan", "smemkit::reduce"} <= {event.name for event in profile.events()}
