"""Correct Triton kernels that work element by element, or only move data."""

import pytest
import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, integers, normal
from triton.language.extra import libdevice


@triton.jit
def span(BLOCK: tl.constexpr):
    return tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)


@triton.jit
def axpy(x, y, out, scale, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(out + i, scale * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@pytest.mark.parametrize("n", [1, 1003])
def test_axpy(n):
    x, y, out = normal(n), normal(n, seed=1), empty(n)
    axpy[(triton.cdiv(n, 256),)](x.cuda(), y.cuda(), out, 0.5, n, 256)
    assert_near(out, 0.5 * x + y)


@triton.jit
def double_in_place(x):
    i = tl.arange(0, 32)
    tl.store(x + i, tl.load(x + i) * 2)


def test_fewer_elements_than_threads():
    x = normal(32)
    result = x.cuda()
    double_in_place[(1,)](result)
    assert_equal(result, 2 * x)


@triton.jit
def gelu(x, out, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    value = tl.load(x + i, i < n)
    tl.store(out + i, 0.5 * value * (1 + libdevice.erf(value * 0.7071067811865476)), i < n)


def test_gelu():
    x, out = normal(700), empty(700)
    gelu[(3,)](x.cuda(), out, 700, 256)
    assert_near(out, torch.nn.functional.gelu(x))


@triton.jit
def swiglu(gate, up, out, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    g = tl.load(gate + i, i < n).to(tl.float32)
    tl.store(out + i, g * tl.sigmoid(g) * tl.load(up + i, i < n).to(tl.float32), i < n)


def test_swiglu_in_bfloat16():
    gate, up = (normal(1040, dtype=torch.bfloat16, seed=seed) for seed in (1, 2))
    out = empty(1040, dtype=torch.bfloat16)
    swiglu[(2,)](gate.cuda(), up.cuda(), out, 1040, 1024)
    assert_near(out, torch.nn.functional.silu(gate.float()) * up.float(), 2**-8)


@triton.jit
def dropout(x, out, chance, seed, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    kept = tl.rand(seed, i) > chance
    tl.store(out + i, tl.where(kept, tl.load(x + i, i < n) / (1 - chance), 0), i < n)


def test_dropout():
    x, out = normal(2000), empty(2000)
    dropout[(4,)](x.cuda(), out, 0.5, 123, 2000, 512)
    kept = out.cpu() != 0
    assert 900 < kept.sum() < 1100
    assert_near(out, 2 * x * kept)


@triton.jit
def rotary(x, cosines, sines, HALF: tl.constexpr):
    row, pairs = tl.program_id(0), tl.arange(0, HALF)
    places = x + row * 2 * HALF + tl.arange(0, 2 * HALF)
    even, odd = tl.split(tl.reshape(tl.load(places), (HALF, 2)))
    cosine, sine = tl.load(cosines + row * HALF + pairs), tl.load(sines + row * HALF + pairs)
    tl.debug_barrier()  # Triton may let one warp load what another stores.
    tl.store(places, tl.interleave(even * cosine - odd * sine, even * sine + odd * cosine))


def test_rotary_embedding():
    x, angles = normal(5, 64), normal(5, 32)
    result = x.cuda()
    rotary[(5,)](result, angles.cos().cuda(), angles.sin().cuda(), 32)
    turned = torch.view_as_complex(x.view(5, 32, 2)) * torch.exp(1j * angles)
    assert_near(result, torch.view_as_real(turned).flatten(1))


@triton.jit
def transpose(x, out, height, width, SIDE: tl.constexpr):
    rows, columns = span(SIDE), tl.program_id(1) * SIDE + tl.arange(0, SIDE)
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tile = tl.load(x + rows[:, None] * width + columns[None, :], inside)
    tl.store(out + columns[:, None] * height + rows[None, :], tl.trans(tile), tl.trans(inside))


def test_transpose():
    x, out = normal(45, 70), empty(70, 45)
    transpose[(2, 3)](x.cuda(), out, 45, 70, 32)
    assert_equal(out, x.T)


@triton.jit
def embed(table, tokens, out, width, BLOCK: tl.constexpr):
    row, i = tl.program_id(0), tl.arange(0, BLOCK)
    vector = tl.load(table + tl.load(tokens + row) * width + i, i < width)
    tl.store(out + row * width + i, vector, i < width)


def test_embedding():
    table, tokens, out = normal(50, 90), integers(50, 7, dtype=torch.int64), empty(7, 90)
    embed[(7,)](table.cuda(), tokens.cuda(), out, 90, 128)
    assert_equal(out, table[tokens])


@triton.jit
def unpack_nibbles(packed, out, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    byte = tl.load(packed + i // 2, i < n)
    tl.store(out + i, ((byte >> (i % 2 * 4)) & 15).to(tl.float16) - 8, i < n)


def test_four_bit_weights():
    packed, out = integers(256, 150, dtype=torch.uint8), empty(300, dtype=torch.float16)
    unpack_nibbles[(2,)](packed.cuda(), out, 300, 256)
    assert_equal(out, torch.stack([packed & 15, packed >> 4], 1).flatten().float() - 8)


@triton.jit
def convolve(x, weights, out, n, TAPS: tl.constexpr, BLOCK: tl.constexpr):
    i = span(BLOCK)
    total = tl.zeros((BLOCK,), tl.float32)
    for tap in tl.static_range(TAPS):
        total += tl.load(weights + tap) * tl.load(x + i - tap, (i >= tap) & (i < n), other=0)
    tl.store(out + i, total, i < n)


def test_causal_convolution():
    x, weights, out = normal(333), normal(4), empty(333)
    convolve[(3,)](x.cuda(), weights.cuda(), out, 333, 4, 128)
    assert_near(out, torch.nn.functional.pad(x, (3, 0)).unfold(0, 4, 1) @ weights.flip(0))


@triton.jit
def count_bits(x, out):
    i = tl.arange(0, 128)
    counts = tl.inline_asm_elementwise(
        "popc.b32 $0, $1;", "=r,r", [tl.load(x + i)], tl.int32, True, 1
    )
    tl.store(out + i, counts)


def test_inline_ptx():
    x, out = integers(2**30, 128), empty(128, dtype=torch.int32)
    count_bits[(1,)](x.cuda(), out)
    assert out.tolist() == [value.bit_count() for value in x.tolist()]


VARIANTS = [triton.Config({"BLOCK": 128}, num_warps=2), triton.Config({"BLOCK": 512})]


@triton.autotune(VARIANTS, key=["n"], restore_value=["x"])
@triton.jit
def increment(x, n, BLOCK: tl.constexpr):
    i = span(BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


def test_autotuning_in_place():
    x = normal(600)
    result = x.cuda()
    increment[lambda meta: (triton.cdiv(600, meta["BLOCK"]),)](result, 600)
    assert_equal(result, x + 1)
