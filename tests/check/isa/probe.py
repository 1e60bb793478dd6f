"""Runs every form on its cases. As a program, records a GPU's results in a table:

python3 probe.py PTX_RUNNER h100.tsv
"""

import hashlib
import subprocess
import sys
import tempfile
from array import array
from pathlib import Path

import lane_forms
import product_forms
import warp_forms
from form import Form
from values import bits_of, cases

FORMS = [*lane_forms.FORMS, *warp_forms.FORMS, *product_forms.FORMS]

HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"
KERNEL = """
.visible .entry form{index}(.param .u64 inputs, .param .u64 outputs) {{
  .shared .align 1024 .b8 tile[8192];
  .reg .b32 thread, slot, word; .reg .b64 from, to, scratch, wide;
  mov.u32 word, %tid.x; mov.u32 slot, tile; mad.lo.u32 slot, word, 16, slot;
  mov.u32 thread, %ctaid.x; mad.lo.u32 thread, thread, {threads}, word;
  ld.param.u64 from, [inputs]; mad.wide.u32 from, thread, {input_bytes}, from;
  ld.param.u64 to, [outputs]; mad.wide.u32 to, thread, {output_bytes}, to; mov.b64 scratch, to;
  {body}
  ret;
}}
"""


def register_type(kind: str) -> str:
    return "pred" if kind == "pred" else f"b{max(bits_of(kind), 16)}"


def kernel(index: int, form: Form) -> str:
    body = [f".reg .{register_type(kind)} o{n};" for n, kind in enumerate(form.outputs)]
    for n, kind in enumerate(form.inputs):
        t = register_type(kind)
        body.append(f".reg .{t} i{n}; ld.global.b64 wide, [from+{8 * n}];")
        body.append(
            f"setp.ne.u64 i{n}, wide, 0;" if t == "pred" else f"cvt.u{t[1:]}.u64 i{n}, wide;"
        )
    body.append(form.code)
    for n, kind in enumerate(form.outputs):
        t = register_type(kind)
        body.append(
            f"selp.u64 wide, 1, 0, o{n};" if t == "pred" else f"cvt.u64.u{t[1:]} wide, o{n};"
        )
        body.append(f"st.global.b64 [to+{8 * n}], wide;")
    return KERNEL.format(
        index=index,
        threads=form.threads,
        input_bytes=8 * len(form.inputs),
        output_bytes=8 * len(form.outputs),
        body="\n  ".join(body),
    )


def cases_of(form: Form) -> list[tuple[int, ...]]:
    chosen = cases(form.inputs, form.approximate)
    return chosen[: len(chosen) // form.threads * form.threads]


def run(runner: list[str]) -> "list[array[int]]":
    """The outputs of each form, case by case. `runner` is a command that starts ptx_runner."""
    counts = [len(cases_of(form)) * len(form.outputs) for form in FORMS]
    launches = array("Q")
    for form, count in zip(FORMS, counts, strict=True):
        chosen = cases_of(form)
        blocks = len(chosen) // form.threads
        launches.extend([blocks, form.threads, len(chosen) * len(form.inputs), count])
        launches.extend([value for case in chosen for value in case])
    with tempfile.TemporaryDirectory() as folder:
        module, given, taken = (Path(folder, name) for name in ("module", "launches", "outputs"))
        module.write_text(HEADER + "".join(kernel(n, form) for n, form in enumerate(FORMS)))
        given.write_bytes(launches.tobytes())
        subprocess.run([*runner, module, given, taken], check=True)
        with taken.open("rb") as outputs:
            return [array("Q", outputs.read(8 * count)) for count in counts]


def summary(form: Form, outputs: "array[int]") -> str:
    """The values themselves where they are compared within a tolerance, and otherwise a digest."""
    if form.approximate:
        return " ".join(f"{value:x}" for value in outputs)
    return hashlib.sha256(outputs.tobytes()).hexdigest()[:12]


if __name__ == "__main__":
    results = zip(FORMS, run([sys.argv[1]]), strict=True)
    Path(sys.argv[2]).write_text("".join(f"{f.name}\t{summary(f, out)}\n" for f, out in results))
