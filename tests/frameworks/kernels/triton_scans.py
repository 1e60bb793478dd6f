"""Correct Triton kernels with scans and atomics."""

import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, integers, normal, zeros


@triton.jit
def running_sum(x, out, n, BLOCK: tl.constexpr):
    carry = 0.0
    for first in range(0, n, BLOCK):
        i = first + tl.arange(0, BLOCK)
        part = tl.load(x + i, i < n, other=0)
        tl.store(out + i, carry + tl.cumsum(part), i < n)
        carry += tl.sum(part)


def test_running_sum():
    x, out = normal(700), empty(700)
    running_sum[(1,)](x.cuda(), out, 700, 256)
    assert_near(out, x.double().cumsum(0), 1e-4)


@triton.jit
def sums_from_below(x, out):
    i = tl.arange(0, 32)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + i, tl.cumsum(tl.load(x + i), 0, reverse=True))


def test_reverse_scan_of_columns():
    x, out = integers(100, 32, 16), empty(32, 16, dtype=torch.int32)
    sums_from_below[(1,)](x.cuda(), out)
    assert_equal(out, x.flip(0).cumsum(0).flip(0))


@triton.jit
def compose(decay, value, next_decay, next_value):
    return decay * next_decay, value * next_decay + next_value


@triton.jit
def recurrence(decays, inputs, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    steps = tl.load(decays + i, i < n, other=1), tl.load(inputs + i, i < n, other=0)
    tl.store(out + i, tl.associative_scan(steps, 0, compose)[1], i < n)


def test_linear_recurrence():
    decays, inputs, out = normal(200).sigmoid(), normal(200, seed=1), empty(200)
    recurrence[(1,)](decays.cuda(), inputs.cuda(), out, 200, 256)
    expected = inputs.clone()
    for t in range(1, 200):
        expected[t] += decays[t] * expected[t - 1]
    assert_near(out, expected)


@triton.jit
def keep_positive(x, out, count, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, i < n, other=0)
    kept = (values > 0).to(tl.int32)
    first = tl.atomic_add(count, tl.sum(kept))
    tl.store(out + first + tl.cumsum(kept) - 1, values, kept == 1)


def test_compaction():
    x, out, count = normal(600), empty(600), zeros(1, dtype=torch.int32)
    keep_positive[(3,)](x.cuda(), out, count, 600, 256)
    assert_equal(out[: count.item()].sort().values, x[x > 0].sort().values)


@triton.jit
def chained_scan(x, out, tickets, totals, flags, BLOCK: tl.constexpr):
    block = tl.atomic_add(tickets, 1)
    i = block * BLOCK + tl.arange(0, BLOCK)
    part = tl.load(x + i)
    before = 0
    if block > 0:
        while tl.atomic_add(flags + block - 1, 0, sem="acquire") == 0:
            pass
        before = tl.load(totals + block - 1)
    tl.store(totals + block, before + tl.sum(part))
    tl.debug_barrier()
    tl.atomic_xchg(flags + block, 1, sem="release")
    tl.store(out + i, before + tl.cumsum(part))


def test_scan_across_blocks():
    x, out = integers(9, 512), empty(512, dtype=torch.int32)
    tickets, totals, flags = (zeros(size, dtype=torch.int32) for size in (1, 4, 4))
    chained_scan[(4,)](x.cuda(), out, tickets, totals, flags, 128)
    assert_equal(out, x.cumsum(0))


@triton.jit
def histogram(x, counts, BINS: tl.constexpr):
    values = tl.load(x + tl.program_id(0) * 256 + tl.arange(0, 256))
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(values, BINS))


def test_histogram():
    x, counts = integers(32, 768), zeros(32, dtype=torch.int32)
    histogram[(3,)](x.cuda(), counts, 32)
    assert_equal(counts, x.bincount())


@triton.jit
def scatter_add(x, targets, out, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    tl.atomic_add(out + tl.load(targets + i, i < n), tl.load(x + i, i < n), i < n)


def test_scatter_add_in_bfloat16():
    x, targets = integers(4, 300).bfloat16(), integers(20, 300)
    out = zeros(20, dtype=torch.bfloat16)
    scatter_add[(3,)](x.cuda(), targets.cuda(), out, 300)
    assert_equal(out, torch.zeros(20).index_add(0, targets, x.float()))


@triton.jit
def extremes(x, lowest, highest):
    part = tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128))
    tl.atomic_min(lowest, tl.min(part))
    tl.atomic_max(highest, tl.max(part))


def test_float_minimum_and_maximum():
    x, lowest, highest = normal(512), zeros(), zeros()
    extremes[(4,)](x.cuda(), lowest, highest)
    assert (lowest.item(), highest.item()) == (x.min().item(), x.max().item())


@triton.jit
def sum_under_lock(x, total, lock):
    i = tl.arange(0, 128)
    row = tl.load(x + tl.program_id(0) * 128 + i)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + i, tl.load(total + i) + row)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


def test_lock():
    x, total = normal(6, 128), zeros(128)
    sum_under_lock[(6,)](x.cuda(), total, zeros(1, dtype=torch.int32))
    assert_near(total, x.sum(0))


@triton.jit
def sum_by_last_block(x, parts, finished, out, BLOCKS: tl.constexpr):
    block = tl.program_id(0)
    tl.store(parts + block, tl.sum(tl.load(x + block * 128 + tl.arange(0, 128))))
    tl.debug_barrier()
    if tl.atomic_add(finished, 1) == BLOCKS - 1:
        tl.store(out, tl.sum(tl.load(parts + tl.arange(0, BLOCKS), cache_modifier=".cg")))


def test_last_block_finishes():
    x, out = normal(512), empty()
    sum_by_last_block[(4,)](x.cuda(), empty(4), zeros(1, dtype=torch.int32), out, 4)
    assert_near(out, x.sum(), 1e-4)
