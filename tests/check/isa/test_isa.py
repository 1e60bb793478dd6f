"""Compares each instruction form with an H100's results, which probe.py recorded with CUDA 13.0."""

from pathlib import Path

import numpy as np
import probe
import pytest
from checker import BUILD, TOOL

RECORDED = dict(
    line.split("\t") for line in (Path(__file__).parent / "h100.tsv").read_text().splitlines()
)


@pytest.fixture(scope="module")
def results():
    outputs = probe.run([TOOL, "check", BUILD / "tests/check/isa/ptx_runner", "--"])
    assert [form.name for form in probe.FORMS] == list(RECORDED)
    return list(zip(probe.FORMS, outputs, strict=True))


def test_exact_forms_give_the_same_bits(results):
    differing = [
        form.name
        for form, outputs in results
        if not form.approximate and probe.summary(form, outputs) != RECORDED[form.name]
    ]
    assert differing == []


def as_numbers(bits, kind):
    bits = np.array(bits, np.uint64)
    if kind == "bf16":
        bits, kind = bits << np.uint64(16), "f32"
    return bits.astype(f"uint{kind[1:]}").view(f"float{kind[1:]}")


def test_approximate_forms_are_as_close_as_the_gpu_is_to_the_truth(results):
    for form, outputs in results:
        if not form.approximate:
            continue
        kind, operation = form.outputs[0], form.name.split(".")[0]
        recorded = as_numbers([int(word, 16) for word in RECORDED[form.name].split()], kind)
        relative = {"f16": 2**-9, "bf16": 2**-7, "f32": 2**-21, "f64": 2**-19}[kind]
        absolute = 2**-16 if operation == "tanh" else 2**-20 * (operation in ("sin", "cos", "lg2"))
        np.testing.assert_allclose(
            as_numbers(outputs, kind), recorded, relative, absolute, err_msg=form.name
        )
