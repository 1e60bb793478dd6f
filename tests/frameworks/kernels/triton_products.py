"""Correct Triton kernels on the tensor cores: matmuls and attention."""

import pytest
import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, integers, normal, zeros


def halves(*shape, seed=0):
    return normal(*shape, dtype=torch.float16, seed=seed)


@triton.jit
def load_tile(x, rows, columns, height, width):
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    return tl.load(x + rows[:, None] * width + columns[None, :], inside, other=0.0)


@triton.jit
def store_tile(x, tile, rows, columns, height, width):
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tl.store(x + rows[:, None] * width + columns[None, :], tile, inside)


@triton.jit
def tile_indices(SIDE: tl.constexpr):
    side = tl.arange(0, SIDE)
    return tl.program_id(0) * SIDE + side, tl.program_id(1) * SIDE + side


@triton.jit
def matmul(a, b, c, m, n, k, SIDE: tl.constexpr, PRECISION: tl.constexpr = "tf32"):
    rows, columns = tile_indices(SIDE)
    total = tl.zeros((SIDE, SIDE), c.dtype.element_ty)
    for first in range(0, k, 32):
        inner = first + tl.arange(0, 32)
        left, right = load_tile(a, rows, inner, m, k), load_tile(b, inner, columns, k, n)
        total = tl.dot(left, right, total, input_precision=PRECISION, out_dtype=total.dtype)
    store_tile(c, total, rows, columns, m, n)


@pytest.mark.parametrize(
    ("dtype", "side", "precision", "tolerance"),
    [
        (torch.float16, 64, "tf32", 1e-4),  # wgmma, pipelined
        (torch.bfloat16, 32, "tf32", 1e-4),  # mma
        (torch.float32, 32, "tf32", 0.05),
        (torch.float32, 16, "ieee", 1e-4),
    ],
)
def test_matmul(dtype, side, precision, tolerance):
    a, b, c = normal(70, 112, dtype=dtype), normal(112, 80, dtype=dtype), empty(70, 80)
    grid = triton.cdiv(70, side), triton.cdiv(80, side)
    matmul[grid](a.cuda(), b.cuda(), c, 70, 80, 112, side, precision)
    assert_near(c, a.double() @ b.double(), tolerance)


def test_matmul_of_bytes():
    a, b = (integers(100, *shape, dtype=torch.int8) - 50 for shape in ((40, 64), (64, 48)))
    c = empty(40, 48, dtype=torch.int32)
    matmul[(2, 2)](a.cuda(), b.cuda(), c, 40, 48, 64, 32)
    assert_equal(c, a.long() @ b.long())


@triton.jit
def scaled_matmul(a, b, scale, c, K: tl.constexpr):
    side, inner = tl.arange(0, 64), tl.arange(0, K)
    product = tl.dot(load_tile(a, side, inner, 64, K), load_tile(b, side, inner, 64, K).T)
    store_tile(c, product * tl.load(scale), side, side, 64, 64)


def test_matmul_in_float8():
    a, b = ((integers(limit, 64, 64) - 4).to(torch.float8_e4m3fn) for limit in (8, 9))
    c = empty(64, 64)
    scaled_matmul[(1,)](a.cuda(), b.cuda(), torch.tensor(0.25).cuda(), c, 64)
    assert_equal(c, a.double() @ b.double().T / 4)


@triton.jit
def batched_linear(x, weights, bias, out, m, n, K: tl.constexpr):
    rows, columns = tile_indices(32)
    batch, inner = tl.program_id(2), tl.arange(0, K)
    left = load_tile(x + batch * m * K, rows, inner, m, K)
    total = tl.dot(left, load_tile(weights, columns, inner, n, K).T)
    total += tl.load(bias + columns, columns < n)[None, :]
    store_tile(out + batch * m * n, tl.maximum(total, 0), rows, columns, m, n)


def test_batched_linear_with_relu():
    x, weights, bias, out = halves(2, 33, 32), halves(50, 32), normal(50), empty(2, 33, 50)
    batched_linear[(2, 2, 2)](x.cuda(), weights.cuda(), bias.cuda(), out, 33, 50, 32)
    assert_near(out, (x.float() @ weights.float().T + bias).relu(), 1e-4)


@triton.jit
def split_matmul(a, b, c, m, n, k):
    rows, columns = tile_indices(32)
    inner = tl.program_id(2) * 32 + tl.arange(0, 32)
    part = tl.dot(load_tile(a, rows, inner, m, k), load_tile(b, inner, columns, k, n))
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.atomic_add(c + rows[:, None] * n + columns[None, :], part, inside, sem="relaxed")


def test_split_k():
    a, b, c = halves(20, 100), halves(100, 40), zeros(20, 40)
    split_matmul[(1, 2, 4)](a.cuda(), b.cuda(), c, 20, 40, 100)
    assert_near(c, a.float() @ b.float(), 1e-4)


@triton.jit
def persistent_matmul(a, b, c, m, n, k):
    across = tl.cdiv(n, 64)
    for tile in tl.range(tl.program_id(0), tl.cdiv(m, 64) * across, tl.num_programs(0)):
        top, left = tile // across * 64, tile % across * 64
        a_block = tl.make_block_ptr(a, (m, k), (k, 1), (top, 0), (64, 32), (1, 0))
        b_block = tl.make_block_ptr(b, (k, n), (n, 1), (0, left), (32, 64), (1, 0))
        total = tl.zeros((64, 64), tl.float32)
        for _ in range(0, k, 32):
            a_tile = tl.load(a_block, boundary_check=(0, 1), padding_option="zero")
            b_tile = tl.load(b_block, boundary_check=(0, 1), padding_option="zero")
            total = tl.dot(a_tile, b_tile, total)
            a_block, b_block = tl.advance(a_block, (0, 32)), tl.advance(b_block, (32, 0))
        c_block = tl.make_block_ptr(c, (m, n), (n, 1), (top, left), (64, 64), (1, 0))
        tl.store(c_block, total, boundary_check=(0, 1))


def test_persistent_matmul_with_block_pointers():
    a, b, c = halves(130, 80), halves(80, 96), empty(130, 96)
    persistent_matmul[(2,)](a.cuda(), b.cuda(), c, 130, 96, 80)
    assert_near(c, a.float() @ b.float(), 1e-4)


@triton.jit
def attention(q, k, v, out, length, DEPTH: tl.constexpr, BLOCK: tl.constexpr, CAUSAL: tl.constexpr):
    head = tl.program_id(1) * length * DEPTH
    rows, depth = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.arange(0, DEPTH)
    queries = load_tile(q + head, rows, depth, length, DEPTH)
    peak, total = tl.full((BLOCK,), -float("inf"), tl.float32), tl.zeros((BLOCK,), tl.float32)
    result = tl.zeros((BLOCK, DEPTH), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * BLOCK if CAUSAL else length, 32):
        keys = first + tl.arange(0, 32)
        scores = tl.dot(queries, load_tile(k + head, keys, depth, length, DEPTH).T) * DEPTH**-0.5
        visible = keys[None, :] <= rows[:, None] if CAUSAL else keys[None, :] < length
        scores = tl.where(visible, scores, -float("inf"))
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fading = tl.exp(scores - higher[:, None]), tl.exp(peak - higher)
        values = load_tile(v + head, keys, depth, length, DEPTH)
        result = tl.dot(weights.to(tl.float16), values, result * fading[:, None])
        peak, total = higher, total * fading + tl.sum(weights, 1)
    store_tile(out + head, result / total[:, None], rows, depth, length, DEPTH)


@pytest.mark.parametrize(("block", "is_causal"), [(64, True), (32, False)])
def test_attention(block, is_causal):
    inputs, out = [halves(2, 90, 32, seed=seed) for seed in range(3)], empty(2, 90, 32)
    grid = triton.cdiv(90, block), 2
    attention[grid](*(each.cuda() for each in inputs), out, 90, 32, block, is_causal)
    attend = torch.nn.functional.scaled_dot_product_attention
    assert_near(out, attend(*(each.float() for each in inputs), is_causal=is_causal), 2e-3)


@triton.jit
def paged_decode(q, k, v, pages, out, length, DEPTH: tl.constexpr, PAGE: tl.constexpr):
    depth, slots = tl.arange(0, DEPTH), tl.arange(0, PAGE)
    query = tl.load(q + depth)
    peak, total, result = -float("inf"), 0.0, tl.zeros((DEPTH,), tl.float32)
    for first in range(0, length, PAGE):
        places = (tl.load(pages + first // PAGE) * PAGE + slots[:, None]) * DEPTH + depth[None, :]
        used = first + slots < length
        keys = tl.load(k + places, used[:, None], other=0)
        scores = tl.where(used, tl.sum(keys * query[None, :], 1), -float("inf"))
        higher = tl.maximum(peak, tl.max(scores))
        weights, fading = tl.exp(scores - higher), tl.exp(peak - higher)
        values = tl.load(v + places, used[:, None], other=0)
        result = result * fading + tl.sum(weights[:, None] * values, 0)
        peak, total = higher, total * fading + tl.sum(weights)
    tl.store(out + depth, result / total)


def test_paged_attention():
    q, k, v, out = normal(32), normal(5, 16, 32), normal(5, 16, 32, seed=1), empty(32)
    pages = torch.tensor([3, 0, 4])
    paged_decode[(1,)](q.cuda(), k.cuda(), v.cuda(), pages.cuda(), out, 41, 32, 16)
    keys, values = (each[pages].flatten(0, 1)[:41] for each in (k, v))
    assert_near(out, (keys @ q).softmax(0) @ values, 1e-4)


@triton.jit
def linear_attention(q, k, v, out, length):
    side = tl.arange(0, 16)
    state = tl.zeros((16, 16), tl.float32)
    for first in range(0, length, 16):
        rows = first + side
        queries, keys = load_tile(q, rows, side, length, 16), load_tile(k, rows, side, length, 16)
        values = load_tile(v, rows, side, length, 16)
        scores = tl.dot(queries, keys.T, input_precision="tf32x3")
        scores = tl.where(side[:, None] >= side[None, :], scores, 0)
        result = tl.dot(scores, values, input_precision="tf32x3")
        result = tl.dot(queries, state, result, input_precision="tf32x3")
        store_tile(out, result, rows, side, length, 16)
        state = tl.dot(keys.T, values, state, input_precision="tf32x3")


def test_linear_attention():
    (q, k, v), out = (normal(40, 16, seed=seed) for seed in range(3)), empty(40, 16)
    linear_attention[(1,)](q.cuda(), k.cuda(), v.cuda(), out, 40)
    assert_near(out, (q @ k.T).tril() @ v, 1e-3)
