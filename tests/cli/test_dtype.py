"""--dtype converts as `astype` does, and refuses what that would mangle."""

import numpy as np
import pytest
from tool import COPY, DTYPES, INTEGERS, REALS, assert_same, compute, random_array, refusal


def converted(array, dtype):
    return compute(*COPY, np.asarray(array), "--dtype", dtype)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("source", REALS)
def test_every_pair_of_types(source):
    rng = np.random.default_rng(3)
    for target in DTYPES:
        array = random_array(rng, 2500, source)
        if target in INTEGERS:
            array = rng.uniform(0, 127, 2500).astype(source)
        assert_same(converted(array, target), array.astype(target))


def test_swapped_complex_numbers_in_many_chunks():
    array = random_array(np.random.default_rng(3), 100_003, "complex128")
    assert_same(converted(array.astype(">c16"), "complex64"), array.astype("complex64"))


def test_halves_are_rounded_once():
    near_ties = np.array([1 + 2**-11 + 2**-40, 1 + 3 * 2**-11 - 2**-40, 2**-25 + 2**-70, 65519.999])
    assert_same(converted(near_ties, "float16"), near_ties.astype("float16"))
    assert_same(
        converted([1 + 2**-8, 1 + 2**-8 + 2**-40, -1e300, 1e-300, np.nan], "bfloat16"),
        np.array([1, 1 + 2**-7, -np.inf, 0, np.nan], "f4"),
    )
    assert converted([2**62 + 2**54 + 1], "bfloat16") == 2**62 + 2**55


def test_the_ends_of_an_integer_range_fit():
    assert_same(converted([-128.9, 127.9], "int8"), np.array([-128, 127], "i1"))
    assert_same(converted([-(2.0**63)], "int64"), np.array([-(2**63)]))


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(128, "int8"), (-1, "uint64"), (256.0, "uint8"), (np.nan, "int32"), (2.0**63, "int64")],
)
def test_a_value_that_does_not_fit_is_refused(value, dtype):
    message = refusal(*COPY, np.array([0, value]), "--dtype", dtype)
    assert message.startswith("a.npy: the value ")
    assert message.endswith(f" does not fit {dtype}")


def test_imaginary_parts_are_not_dropped():
    message = refusal(*COPY, np.array([1j]), "--dtype", "float64")
    assert message == "a.npy: a complex number does not fit float64"


def test_both_operands_are_converted_but_not_weights():
    counts, halves = np.array([2, 4, 6]), np.array([0.5])
    options = ["--device", "cpu", "--dtype"]
    assert_same(compute("add", counts, halves, *options, "float32"), counts.astype("f4") + 0.5)
    assert_same(compute("stencil", counts, halves, *options, "int8"), counts.astype("f4") / 2)
