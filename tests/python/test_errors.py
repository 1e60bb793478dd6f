"""What a wrong call is told."""

import re

import numpy as np
import pytest
import smemkit
from libraries import import_torch
from smemkit import add, matmul, moving_average, reduce, scan, stencil, transpose

A = np.ones((2, 3), "f4")
READ_ONLY = np.frombuffer(A.tobytes(), "f4").reshape(2, 3)
MISALIGNED = np.frombuffer(bytes(9), "f4", offset=1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: scan([1, 2]), TypeError, "scan: a is a list; expected an array of NumPy"),
        (lambda: scan(np.ma.array(A)), TypeError, "a is a MaskedArray"),
        (lambda: add(A, 1), TypeError, "add: b is a int"),
        (lambda: add(A, None), TypeError, "add: b is a NoneType"),
        (lambda: add(A, A.astype("f8")), TypeError, "a has type float32 and b has type float64"),
        (lambda: add(A, A.T), ValueError, "a has shape (2, 3) and b has shape (3, 2)"),
        (lambda: scan(A.astype("c8")), TypeError, "scan: a has type complex64"),
        (lambda: scan(A.astype(">f4")), TypeError, "scan: cannot use a: "),
        (lambda: scan(A.astype(object)), TypeError, "scan: cannot use a: "),
        (lambda: scan(A.astype(np.longdouble)), TypeError, "scan: cannot use a: "),
        (lambda: scan(MISALIGNED), ValueError, "misaligned for float32"),
        (lambda: scan(np.ones((1,) * 9)), ValueError, "cannot use a: it has 9 axes"),
        (lambda: scan(A, 2), ValueError, "axis 2 is out of range"),
        (lambda: scan(A, 2**70), ValueError, "expected a 64-bit integer"),
        (lambda: scan(A, None), TypeError, "axis is None"),
        (lambda: scan(A, op="mean"), ValueError, "op is 'mean'; expected one of 'sum'"),
        (lambda: scan(A, out=READ_ONLY), ValueError, "out is read-only"),
        (lambda: scan(A, out=READ_ONLY, memory_limit=999), ValueError, "out is read-only"),
        (lambda: scan(A, out=A.T.copy()), ValueError, "out has shape (3, 2)"),
        (lambda: scan(A, out=A.astype("f8")), TypeError, "out has type float64"),
        (lambda: scan(A, out=A.astype("f8"), memory_limit=999), TypeError, "out has type"),
        (lambda: scan(A, out=A.T.copy(), memory_limit=999), ValueError, "out has shape (3, 2)"),
        (lambda: scan(A, out=[0]), TypeError, "out is a list"),
        (lambda: reduce(A, out=np.float32(0)), TypeError, "out cannot be given"),
        (lambda: scan(A, device="gpu"), ValueError, "device is 'gpu'"),
        (lambda: scan(A, device="cuda:99"), ValueError, "that GPU is not usable"),
        (lambda: scan(A, memory_limit="lots"), ValueError, "memory_limit is 'lots'"),
        (lambda: scan(A, memory_limit=0), ValueError, "memory_limit is 0"),
        (lambda: scan(A, memory_limit=[1]), TypeError, "memory_limit is [1]"),
        (lambda: reduce(A, 0, "max"), TypeError, "keepdims is 'max'; expected True or False"),
        (lambda: scan(A, exclusive=2), TypeError, "exclusive is 2; expected True or False"),
        (lambda: reduce(A, axis=()), ValueError, "axis has 0 values"),
        (lambda: transpose(A, ()), ValueError, "axes has 0 values"),
        (lambda: transpose(A, (0, 0)), ValueError, "transpose: axes"),
        (lambda: matmul(A, A.T, "half"), ValueError, "precision is 'half'"),
        (lambda: matmul(A.astype(int), A.T.astype(int)), TypeError, "have type int64"),
        (lambda: moving_average(A, 2.5), TypeError, "window is 2.5"),
        (lambda: moving_average(A, 0), ValueError, "window is 0"),
        (lambda: moving_average(A, 3, cval="0"), TypeError, "cval is '0'"),
        (lambda: moving_average(A, 3, out=A), ValueError, "out overlaps a;"),
        (lambda: moving_average(A, 3, out=A, memory_limit=999), ValueError, "out overlaps"),
        (lambda: stencil(A, [[1], [1, 2]]), ValueError, "weights is not an array"),
        (lambda: stencil(A, None), TypeError, "cannot use weights"),
        (lambda: stencil(A, [1], steps=-1), ValueError, "steps is -1"),
    ],
)
def test_wrong_call(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()
    assert (A == 1).all()


def test_libraries_do_not_mix(library):
    if library.name == "numpy":
        pytest.skip("NumPy is the other library")
    with pytest.raises(TypeError, match=r"and b is one of \w+; expected one library"):
        add(A, library.wrap(A))


def test_devices_do_not_mix():
    torch = import_torch()
    on_cpu, on_gpu = torch.ones(3), torch.ones(3, device="cuda")
    for call, message in [
        (lambda: add(on_gpu, on_cpu), "a is on cuda:0 and b is on cpu"),
        (lambda: scan(on_cpu, out=on_gpu), "a is on cpu and out is on cuda:0"),
        (lambda: stencil(on_cpu, on_gpu), "a is on cpu and weights is on cuda:0"),
        (lambda: scan(on_gpu, device="cpu"), "device is 'cpu', but a is on cuda:0"),
        (lambda: scan(on_gpu, memory_limit="1G"), "memory_limit is for host arrays"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_tensors_that_are_more_than_their_memory():
    torch = import_torch("cpu")
    learned = torch.ones(3, requires_grad=True)
    with pytest.raises(ValueError, match="cannot use a: it requires gradients"):
        scan(learned)
    with torch.no_grad():
        assert scan(learned).tolist() == [1, 2, 3]
    conjugate = torch.ones(3, dtype=torch.complex64).conj()
    for tensor in (
        conjugate,
        conjugate.imag,
        torch.eye(2).to_sparse(),
        learned.detach().to("meta"),
    ):
        with pytest.raises((TypeError, ValueError), match="transpose: cannot use a: "):
            transpose(tensor)


def test_jax_transformations_are_refused():
    jax = pytest.importorskip("jax")
    for transformed in (jax.jit(smemkit.reduce), jax.grad(smemkit.reduce)):
        with pytest.raises(TypeError, match="it is being traced"):
            transformed(jax.numpy.ones(3))
