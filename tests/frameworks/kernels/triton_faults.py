"""Faulty twins of the correct Triton kernels. Many of these tests would pass on a GPU."""

import torch
import triton
import triton.language as tl
from tensors import assert_near, empty, integers, normal, zeros


@triton.jit
def copy_one_too_many(x, out, n):
    i = tl.arange(0, 128)
    tl.store(out + i, tl.load(x + i, i <= n), i < n)  # fault: out-of-bounds


def test_mask_off_by_one():
    copy_one_too_many[(1,)](normal(100).cuda(), empty(100), 100)


@triton.jit
def copy_column(x, out, width):
    i = tl.arange(0, 512)
    tl.store(out + i, tl.load(x + i * width))  # fault: uncoalesced


def test_a_stride_is_not_tritons_layout():
    copy_column[(1,)](normal(512 * 9).cuda(), empty(512), 9)


@triton.jit
def fetch(table, index):
    return tl.load(table + index)  # fault: out-of-bounds


@triton.jit
def embed_unchecked(stride, tokens, table, out):
    i = tl.arange(0, 128)
    tl.store(out + i, fetch(table, stride * tl.load(tokens + i) - 1))


def test_negative_index_in_a_helper():
    # A stride of 1 is compiled in, so the PTX has one parameter less.
    embed_unchecked[(1,)](1, integers(9, 128).cuda(), normal(9).cuda(), empty(128))


@triton.autotune([triton.Config({"BLOCK": 128}), triton.Config({"BLOCK": 256})], key=[])
@triton.jit
def fill_whole_blocks(out, BLOCK: tl.constexpr):
    tl.store(out + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)  # fault: out-of-bounds


def test_variant_that_autotuning_does_not_pick():
    fill_whole_blocks[lambda meta: (triton.cdiv(384, meta["BLOCK"]),)](empty(384))


@triton.jit
def sum_without_atomic(x, total):
    part = tl.sum(tl.load(x + tl.program_id(0) * 128 + tl.arange(0, 128)))
    tl.store(total, tl.load(total) + part)  # fault: race


def test_lost_update():
    sum_without_atomic[(3,)](normal(384).cuda(), zeros(1))


@triton.jit
def reverse_through_memory(x, scratch, out):
    i = tl.arange(0, 128)
    tl.store(scratch + i, tl.load(x + i))  # fault: race
    tl.store(out + i, tl.load(scratch + 127 - i))  # fault: race


def test_missing_barrier():
    reverse_through_memory[(1,)](normal(128).cuda(), zeros(128), empty(128))


@triton.jit
def unlock_too_early(x, total, lock):
    i = tl.arange(0, 128)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.atomic_xchg(lock, 0)
    tl.store(total + i, tl.load(total + i) + tl.load(x + i))  # fault: race


def test_update_outside_the_lock():
    unlock_too_early[(3,)](normal(128).cuda(), zeros(128), zeros(1, dtype=torch.int32))


@triton.jit
def accumulate(x, total):
    i = tl.arange(0, 128)
    tl.store(total + i, tl.load(total + i) + tl.load(x + i))  # fault: uninitialized


def test_accumulator_never_cleared():
    x, total = normal(128).cuda(), empty(128)
    accumulate[(1,)](x, total)
    torch.testing.assert_close(total, x)


@triton.jit
def gather(x, indices, out):
    i = tl.arange(0, 128)
    tl.store(out + i, tl.load(x + tl.load(indices + i)))  # fault: uninitialized


def test_index_that_pytorch_made_of_unwritten_memory():
    indices = empty(128, dtype=torch.int32)
    indices[:100] = 3
    gather[(1,)](normal(9).cuda(), indices.flip(0) % 9, empty(128))


@triton.jit
def promise_alignment(x, out, offset):
    i = tl.arange(0, 512)
    tl.store(out + i, tl.load(x + tl.multiple_of(offset * 3, 16) + i))  # fault: misaligned


def test_false_promise_of_alignment():
    promise_alignment[(1,)](normal(600).cuda(), empty(512), 3)


@triton.jit
def scale(x, out):
    i = tl.arange(0, 128)
    tl.store(out + i, 2 * tl.load(x + i))  # fault: race


def test_pytorch_does_not_wait_for_the_stream():
    x, out = normal(128).cuda(), empty(128)
    with torch.cuda.stream(torch.cuda.Stream()):
        scale[(1,)](x, out)
    empty(1)  # With the pool on, freeing this would not wait either.
    assert_near(out + 1, 2 * x.cpu() + 1)  # fault: race


def test_uploads_from_pinned_memory_are_no_wait():
    x, out = normal(128).cuda(), empty(128)
    with torch.cuda.stream(torch.cuda.Stream()):
        scale[(1,)](x, out)
        for _ in range(4):
            normal(128).pin_memory().cuda(non_blocking=True)
    out.cpu()  # fault: race


def test_downloads_to_pinned_memory_are_no_wait():
    x, out = normal(128).cuda(), empty(128)
    with torch.cuda.stream(torch.cuda.Stream()):
        scale[(1,)](x, out)
        for _ in range(4):
            x.to("cpu", non_blocking=True)
    out.cpu()  # fault: race


@triton.jit
def clear_by_address(addresses):
    out = tl.load(addresses).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.arange(0, 128), 0.0)  # fault: out-of-bounds


def test_pointer_to_a_freed_tensor():
    clear_by_address[(1,)](torch.tensor([empty(128).data_ptr()], dtype=torch.uint64).cuda())


@triton.jit(debug=True)
def demand_positive(x):
    tl.device_assert(tl.load(x) > 0, "not positive")  # fault: trap


def test_failed_assertion():
    demand_positive[(1,)](zeros(1))
    torch.cuda.synchronize()
