"""Correct Triton kernels that move tiles through tensor descriptors."""

import torch
import triton
import triton.language as tl
from tensors import assert_equal, assert_near, empty, normal, zeros
from triton.tools.tensor_descriptor import TensorDescriptor

triton.set_allocator(lambda size, alignment, stream: empty(size, dtype=torch.int8))


@triton.jit
def negate(source, target):
    corner = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    target.store(corner, -source.load(corner))


def test_tiles_that_overhang():
    x, out = normal(20, 40), empty(20, 40)
    negate[(2, 2)](*(TensorDescriptor.from_tensor(each, [16, 32]) for each in (x.cuda(), out)))
    assert_equal(out, -x)


@triton.jit
def described_matmul(a, b, c, k):
    top, left = tl.program_id(0) * 64, tl.program_id(1) * 64
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, k, 32):
        total = tl.dot(a.load([top, first]), b.load([left, first]).T, total)
    c.store([top, left], total)


def test_pipelined_matmul():
    a, b = normal(70, 136, dtype=torch.float16), normal(72, 136, dtype=torch.float16)
    c = empty(70, 72)
    operands = (TensorDescriptor.from_tensor(each.cuda(), [64, 32]) for each in (a, b))
    described_matmul[(2, 2)](*operands, TensorDescriptor.from_tensor(c, [64, 64]), 136)
    assert_near(c, a.float() @ b.float().T, 1e-4)


@triton.jit
def row_sums_of_slices(source, out):
    tile = source.load([tl.program_id(0), 0, 0]).reshape(8, 32)
    tl.store(out + tl.program_id(0) * 8 + tl.arange(0, 8), tl.sum(tile, 1))


def test_three_axes():
    x, out = normal(3, 8, 28), empty(3, 8)
    row_sums_of_slices[(3,)](TensorDescriptor.from_tensor(x.cuda(), [1, 8, 32]), out)
    assert_near(out, x.sum(2))


@triton.jit
def absolute(x, out, height, width):
    source = tl.make_tensor_descriptor(x, [height, width], [width, 1], [16, 32])
    target = tl.make_tensor_descriptor(out, [height, width], [width, 1], [16, 32])
    corner = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    target.store(corner, tl.abs(source.load(corner)))


def test_descriptors_made_in_the_kernel():
    x, out = normal(20, 48), empty(20, 48)
    absolute[(2, 2)](x.cuda(), out, 20, 48)
    assert_equal(out, x.abs())


@triton.jit
def add_up_tiles(source, total):
    total.atomic_add([0, 0], source.load([tl.program_id(0) * 16, 0]))


def test_atomic_add_of_tiles():
    x, total = normal(48, 32), zeros(16, 32)
    add_up_tiles[(3,)](
        *(TensorDescriptor.from_tensor(each, [16, 32]) for each in (x.cuda(), total))
    )
    assert_near(total, x.view(3, 16, 32).sum(0))
