"""Correct Triton kernels that reduce rows: softmax, norms and their kin."""

import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, integers, normal
from torch.nn import functional


@triton.jit
def row_of(width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    return tl.program_id(0) * width + columns, columns < width


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    row = tl.load(x + i, inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + i, weights / tl.sum(weights), inside)


def test_softmax():
    x, out = normal(4, 781), empty(4, 781)
    softmax[(4,)](x.cuda(), out, 781, 1024, num_warps=8)
    assert_near(out, x.softmax(1))


@triton.jit
def online_softmax(x, out, width, BLOCK: tl.constexpr):
    start = tl.program_id(0) * width
    peak, total = -float("inf"), 0.0
    for first in range(0, width, BLOCK):
        i = first + tl.arange(0, BLOCK)
        part = tl.load(x + start + i, i < width, other=-float("inf"))
        higher = tl.maximum(peak, tl.max(part))
        total = total * tl.exp(peak - higher) + tl.sum(tl.exp(part - higher))
        peak = higher
    for first in range(0, width, BLOCK):
        i = first + tl.arange(0, BLOCK)
        tl.store(
            out + start + i, tl.exp(tl.load(x + start + i, i < width) - peak) / total, i < width
        )


def test_online_softmax():
    x, out = normal(3, 500), empty(3, 500)
    online_softmax[(3,)](x.cuda(), out, 500, 128)
    assert_near(out, x.softmax(1))


@triton.jit
def softmax_gradient(y, upstream, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    p, g = tl.load(y + i, inside, other=0), tl.load(upstream + i, inside, other=0)
    tl.store(out + i, p * (g - tl.sum(p * g)), inside)


class Softmax(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = torch.empty_like(x)
        softmax[(len(x),)](x, y, x.shape[1], 1024, num_warps=8)
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context, upstream):
        (y,) = context.saved_tensors
        out = torch.empty_like(y)
        softmax_gradient[(len(y),)](y, upstream.contiguous(), out, y.shape[1], 128)
        return out


def test_softmax_under_autograd():
    x, weights = normal(3, 99).requires_grad_(), normal(99)
    on_device = x.detach().cuda().requires_grad_()
    (Softmax.apply(on_device) @ weights.cuda()).sum().backward()
    (x.softmax(1) @ weights).sum().backward()
    assert_near(on_device.grad, x.grad)


@triton.jit
def cross_entropy(logits, labels, losses, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    row, index = tl.load(logits + i, inside, other=-float("inf")), tl.program_id(0)
    peak = tl.max(row)
    chosen = tl.load(logits + index * width + tl.load(labels + index))
    tl.store(losses + index, peak + tl.log(tl.sum(tl.exp(row - peak))) - chosen)


def test_cross_entropy():
    logits, labels, losses = normal(6, 201), integers(201, 6, dtype=torch.int64), empty(6)
    cross_entropy[(6,)](logits.cuda(), labels.cuda(), losses, 201, 256)
    assert_near(losses, functional.cross_entropy(logits, labels, reduction="none"))


@triton.jit
def layer_norm(x, gain, bias, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    row, columns = tl.load(x + i, inside, other=0), tl.arange(0, BLOCK)
    centred = tl.where(inside, row - tl.sum(row) / width, 0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / width + 1e-5)
    tl.store(
        out + i, scaled * tl.load(gain + columns, inside) + tl.load(bias + columns, inside), inside
    )


def test_layer_norm():
    x, gain, bias, out = normal(4, 300), normal(300), normal(300, seed=1), empty(4, 300)
    layer_norm[(4,)](x.cuda(), gain.cuda(), bias.cuda(), out, 300, 512)
    assert_near(out, functional.layer_norm(x, (300,), gain, bias))


@triton.jit
def add_and_rms_norm(x, residual, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    row = tl.load(x + i, inside, other=0) + tl.load(residual + i, inside, other=0)
    tl.store(residual + i, row, inside)
    wide = row.to(tl.float32)
    tl.store(out + i, wide * tl.rsqrt(tl.sum(wide * wide) / width + 1e-6), inside)


def test_rms_norm_with_residual():
    x, residual = (normal(3, 400, dtype=torch.float16, seed=seed) for seed in (1, 2))
    summed, out = residual.cuda(), empty(3, 400, dtype=torch.float16)
    add_and_rms_norm[(3,)](x.cuda(), summed, out, 400, 512)
    assert_equal(summed, x + residual)
    assert_near(out, functional.rms_norm((x + residual).float(), (400,), eps=1e-6), 2**-10)


@triton.jit
def merge_moments(mean, squares, count, other_mean, other_squares, other_count):
    total, step = count + other_count, other_mean - mean
    share = tl.where(total == 0, 0.0, other_count / total)
    return mean + step * share, squares + other_squares + step * step * count * share, total


@triton.jit
def variance(x, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    states = tl.load(x + i, inside, other=0), tl.zeros((BLOCK,), tl.float32), inside.to(tl.float32)
    _, squares, count = tl.reduce(states, 0, merge_moments)
    tl.store(out + tl.program_id(0), squares / (count - 1))


def test_variance_by_merging():
    x, out = normal(3, 210), empty(3)
    variance[(3,)](x.cuda(), out, 210, 256)
    assert_near(out, x.var(1))


@triton.jit
def batch_norm(x, out, height, width, HEIGHT: tl.constexpr, WIDTH: tl.constexpr):
    rows = tl.arange(0, HEIGHT)[:, None]
    columns = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)[None, :]
    inside = (rows < height) & (columns < width)
    tile = tl.load(x + rows * width + columns, inside, other=0)
    centred = tl.where(inside, tile - tl.sum(tile, 0, keep_dims=True) / height, 0)
    spread = tl.sum(centred * centred, 0, keep_dims=True) / height
    tl.store(out + rows * width + columns, centred * tl.rsqrt(spread + 1e-5), inside)


def test_batch_norm():
    x, out = normal(27, 40), empty(27, 40)
    batch_norm[(3,)](x.cuda(), out, 27, 40, 32, 16)
    assert_near(out, functional.batch_norm(x, None, None, training=True))


@triton.jit
def argmax(x, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    tl.store(out + tl.program_id(0), tl.argmax(tl.load(x + i, inside, other=-float("inf")), 0))


def test_argmax():
    x, out = normal(5, 333), empty(5, dtype=torch.int32)
    argmax[(5,)](x.cuda(), out, 333, 512)
    assert_equal(out, x.argmax(1))


@triton.jit
def quantise(x, out, scales, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    row = tl.load(x + i, inside, other=0)
    scale = tl.exp2(tl.ceil(tl.log2(tl.max(tl.abs(row)) / 448)))
    tl.store(scales + tl.program_id(0), scale)
    tl.store(out + i, (row / scale).to(tl.float8e4nv), inside)


def test_quantising_to_float8():
    x, out, scales = normal(3, 200), empty(3, 200, dtype=torch.float8_e4m3fn), empty(3, 1)
    quantise[(3,)](x.cuda(), out, scales, 200, 256)
    assert_near(out.float() * scales, x, 2**-4)


@triton.jit
def sort_rows(x, out, width, BLOCK: tl.constexpr):
    i, inside = row_of(width, BLOCK)
    tl.store(out + i, tl.sort(tl.load(x + i, inside, other=float("inf"))), inside)


def test_sort():
    x, out = normal(2, 50), empty(2, 50)
    sort_rows[(2,)](x.cuda(), out, 50, 64, num_warps=2)
    assert_equal(out, x.sort(1).values)
