"""PyTorch's own ops, which run on the CPU under the checker, and `torch.compile`."""

import copy

import pytest
import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, integers, normal, zeros
from torch import nn

torch.backends.cudnn.allow_tf32 = False

EXPRESSIONS = {
    "numbers": lambda x: (2 - x) * 1.5 % 3 + x.clamp(min=0) ** 2 + torch.where(x > 0, x, 0.5),
    "promotion": lambda x: (x > 0).int() * 0.5 + (x * 9).long() // 2 + ((x * 9).long() & 3),
    "strides": lambda x: x.T[::2, 1:].contiguous() + x[0, :5].expand(4, 5),
    "reductions": lambda x: x.sum(0) + x.max(0).values + x.argmax() + x.var() + x.cumsum(0)[-1],
    "indices": lambda x: torch.cat([x[x > 0], x[[1, 3], 2], x.flatten().topk(3).values]),
    "products": lambda x: torch.einsum("ij,kj->ik", x, x) + x @ x.T,
    "complex": lambda x: torch.view_as_real(torch.fft.fft(x).conj() * 2j),
    "factories": lambda x: torch.arange(8, device=x.device) + torch.eye(8, device=x.device),
    "in place": lambda x: x.clone()[:, ::2].mul_(2).add_(x[:, 1::2]).masked_fill_(x[:, :4] > 0, 7),
    "out": lambda x: torch.add(x, 1, out=x.new_empty(0)),
    "lists": lambda x: torch.stack(torch._foreach_mul(list(x.clone()), 2)),
    "empty": lambda x: x[:0].sum(0) + (x[:0] + 1).numel(),
    "answers": lambda x: x.new_tensor([x.equal(x), x.allclose(x + 1), len(x.unique())]),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_expression(name):
    x = normal(6, 8)
    result, expected = EXPRESSIONS[name](x.cuda()), EXPRESSIONS[name](x)
    assert (result.is_cuda, result.dtype) == (True, expected.dtype)
    assert_near(result, expected)


def test_training_step():
    torch.manual_seed(1)
    layers = nn.Conv1d(4, 4, 3, bias=False), nn.BatchNorm1d(4), nn.RMSNorm(8)
    model = nn.Sequential(*layers, nn.TransformerEncoderLayer(8, 2, 16, dropout=0))
    twin = copy.deepcopy(model).cuda()
    for each, x in (model, normal(3, 4, 10)), (twin, normal(3, 4, 10).cuda()):
        optimiser = torch.optim.SGD(each.parameters(), 0.1, momentum=0.9)
        each(x).sin().mean().backward()
        optimiser.step()
    for name, value in twin.state_dict().items():
        assert_near(value, model.state_dict()[name], 1e-4)


def test_half_precision_sums_in_float32():
    x = normal(2000, 8, dtype=torch.float16)
    bias = zeros(8, dtype=torch.float16).requires_grad_()
    nn.functional.layer_norm(x.cuda(), (8,), bias.detach() + 1, bias).backward(x.cuda())
    assert_near(bias.grad, x.double().sum(0), 2**-10)
    out = empty(8, 8, dtype=torch.float16)
    assert_near(torch.mm(x.cuda().T, x.cuda(), out=out), x.double().T @ x.double(), 2**-9)
    assert_near(torch.mm(x.cuda().T, x.cuda(), torch.float32), x.double().T @ x.double(), 1e-3)


def test_float8_product_with_scaled_rows():
    x, scales = (integers(8, 16, 32) - 4).to(torch.float8_e4m3fn).cuda(), normal(16, 1).cuda()
    result = torch._scaled_mm(x, x.T, scales, scales.view(1, 16), out_dtype=torch.bfloat16)
    rows = x.cpu().double() * scales.cpu()
    assert_near(result, rows @ rows.T, 2**-7)


def test_autocast():
    x, weights = normal(4, 8).cuda().requires_grad_(), normal(8, 8).cuda()
    with torch.autocast("cuda"):
        product = x @ weights
        result = product.softmax(1)
    (gradient,) = torch.autograd.grad(result[:, 0].sum(), x)
    assert (product.dtype, result.dtype) == (torch.float16, torch.float32)
    assert_near(
        gradient, torch.autograd.grad((x @ weights).softmax(1)[:, 0].sum(), x)[0].cpu(), 0.01
    )


def test_random_numbers_follow_the_devices_generator():
    torch.cuda.manual_seed(5)
    on_cpu, first = torch.get_rng_state(), torch.rand(9, device="cuda")
    assert not torch.rand(9, device="cuda").equal(first)
    assert torch.rand(9, device="cuda", generator=torch.Generator("cuda").manual_seed(5)).equal(
        first
    )
    assert torch.get_rng_state().equal(on_cpu)


def test_unwritten_elements_that_are_not_used():
    x = empty(4, 6)
    x[:3] = normal(3, 6).cuda()
    is_filled = torch.arange(4, device="cuda")[:, None] < 3
    assert_near(torch.where(is_filled, x, 0).sum(0), normal(3, 6).sum(0))
    assert_near((x @ x[0]).clone()[:3], normal(3, 6) @ normal(3, 6)[0])


def test_streams_that_wait_or_share_no_element():
    x, side = zeros(8, 2), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        x[:, 0] += normal(8).pin_memory().cuda(non_blocking=True)
    x[:, 1] += 1
    torch.cuda.current_stream().wait_stream(side)
    assert_equal(x.sum(1), normal(8) + 1)


def test_compile():
    def loss(x, labels):
        return nn.functional.cross_entropy(torch.sin(x) * 2, labels)

    x, labels = normal(5, 37).requires_grad_(), integers(37, 5, dtype=torch.int64)
    on_device = x.detach().cuda().requires_grad_()
    torch.compile(loss, mode="reduce-overhead")(on_device, labels.cuda()).backward()
    loss(x, labels).backward()
    assert_near(on_device.grad, x.grad)


@triton.jit
def square_unmasked(x, out):
    i = tl.arange(0, 128)
    value = tl.load(x + i, i < 100)
    tl.store(out + i, value * value)  # fault: out-of-bounds


def test_users_kernel_under_compile():
    @torch.compile(fullgraph=True)
    def square(x):
        out = torch.empty_like(x)
        square_unmasked[(1,)](x, out)
        return out

    square(normal(100).cuda())
