"""Forms that each lane computes by itself."""

from collections.abc import Iterator
from itertools import product

from form import Form, plain, spellings

INTEGERS = ("u16", "s16", "u32", "s32", "u64", "s64")
HALVES = ("f16", "f16x2", "bf16", "bf16x2")
ROUNDINGS = ".rn|.rz|.rm|.rp"


def integer_forms() -> Iterator[Form]:
    for t in INTEGERS:
        for op in ("add", "sub", "mul.lo", "mul.hi", "div", "rem", "min", "max"):
            yield plain(f"{op}.{t}", t, t, t)
        for op in ("mad.lo", "mad.hi", "sad"):
            yield plain(f"{op}.{t}", t, t, t, t)
        yield plain(f"shr.{t}", t, t, "count")
        if t[0] == "s":
            yield from (plain(f"{op}.{t}", t, t) for op in ("abs", "neg"))
        if t[1:] != "64":
            wide = f"{t[0]}{2 * int(t[1:])}"
            yield plain(f"mul.wide.{t}", wide, t, t)
            yield plain(f"mad.wide.{t}", wide, t, t, wide)
    for name in ("add.sat.s32", "sub.sat.s32", "min.relu.s32", "max.relu.s32"):
        yield plain(name, "s32", "s32", "s32")
    for name in [*spellings("add|min|max", ".s16x2|.u16x2"), "max.relu.s16x2"]:
        yield plain(name, "u32", "u32", "u32")
    for name in spellings("mul24", ".lo|.hi", ".u32|.s32"):
        yield plain(name, "u32", "u32", "u32")
    for name in [
        *spellings("mad24", ".lo|.hi", ".u32|.s32"),
        *spellings("dp4a|dp2a.lo|dp2a.hi", ".u32|.s32", ".u32|.s32"),
        *spellings("vabsdiff4|vabsdiff2", ".u32.u32.u32|.s32.s32.s32", "|.add"),
        *spellings("vadd4|vsub2|vmin4|vmax2|vavrg4", ".u32.u32.u32|.s32.s32.s32", "|.sat"),
        "mad.hi.sat.s32",
    ]:
        yield plain(name, "u32", "u32", "u32", "u32")
    for t, op in product(("u32", "s32", "u64"), ("add", "sub", "mad.lo", "mad.hi")):
        extra = ", i2" if op.startswith("mad") else ""
        chained = op[:3] + "c" + op[3:]
        code = (
            f"{op}.cc.{t} o0, i0, i1{extra}; {chained}.cc.{t} o1, i1, i2{extra};"
            f"{chained}.{t} o2, i0, i2{extra};"
        )
        yield Form(f"{op}.cc.{t}", (t,) * 3, (t,) * 3, code)


def bit_forms() -> Iterator[Form]:
    for bits in (16, 32, 64):
        b, u = f"b{bits}", f"u{bits}"
        yield from (plain(f"{op}.{b}", u, u, u) for op in ("and", "or", "xor"))
        yield from (plain(f"{op}.{b}", u, u) for op in ("not", "cnot"))
        yield plain(f"shl.{b}", u, u, "count")
        yield plain(f"selp.{b}", u, u, u, "pred")
        if bits > 16:
            yield from (plain(f"{op}.{b}", "u32", u) for op in ("popc", "clz"))
            yield plain(f"brev.{b}", u, u)
            yield plain(f"bfi.{b}", u, u, u, "count", "count")
    for t in INTEGERS[2:]:
        yield plain(f"bfe.{t}", t, t, "count", "count")
        yield from (plain(f"{op}.{t}", "u32", t) for op in ("bfind", "bfind.shiftamt"))
    for name in spellings("shf", ".l|.r", ".wrap|.clamp", ".b32"):
        yield plain(name, "u32", "u32", "u32", "count")
    for mode in (".wrap", ".clamp"):
        yield plain(f"bmsk{mode}.b32", "u32", "count", "count")
        yield from (plain(f"szext{mode}.{t}", t, t, "count") for t in ("u32", "s32"))
    for name in spellings("prmt.b32", "|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16"):
        yield plain(name, "u32", "u32", "u32", "u32")
    for table in (0x96, 0xE8, 0x6A):
        code = f"lop3.b32 o0, i0, i1, i2, {table};"
        yield Form(f"lop3.b32 {table}", ("u32",), ("u32",) * 3, code)
    code = "and.b32 i1, i1, 31; and.b32 i2, i2, 15; sub.s32 i2, i2, 7; fns.b32 o0, i0, i1, i2;"
    yield Form("fns.b32", ("u32",), ("u32", "count", "count"), code)
    yield from (plain(f"{op}.pred", "pred", "pred", "pred") for op in ("and", "or", "xor"))
    code = "mov.b64 {o0, o1, o2, o3}, i0; mov.b64 o4, {o3, o2, o1, o0}; mov.b32 o5, {o2, o0};"
    yield Form("mov with vectors", ("u16",) * 4 + ("u64", "u32"), ("u64",), code)


def float_forms() -> Iterator[Form]:
    variants = [("f32", s) for s in spellings(ROUNDINGS, "|.ftz", "|.sat")]
    variants += [("f64", s) for s in spellings(ROUNDINGS)]
    variants += [(t, s) for t in HALVES[:2] for s in spellings(".rn", "|.ftz", "|.sat")]
    variants += [(t, ".rn") for t in HALVES[2:]]
    for t, suffix in variants:
        yield from (plain(f"{op}{suffix}.{t}", t, t, t) for op in ("add", "sub", "mul"))
        yield plain(f"fma{suffix}.{t}", t, t, t, t)
        if t not in HALVES and "sat" not in suffix:
            yield plain(f"div{suffix}.{t}", t, t, t)
            yield from (plain(f"{op}{suffix}.{t}", t, t) for op in ("rcp", "sqrt"))
    for t in HALVES:
        yield plain(f"fma.rn.relu.{t}", t, t, t, t)
    for t in ("f32", "f64", *HALVES):
        ftz = "|.ftz" if t.startswith(("f32", "f16")) else ""
        yield from (plain(f"{op}.{t}", t, t) for op in spellings("abs|neg", ftz))
        extras = "" if t == "f64" else "|.NaN|.xorsign.abs"
        yield from (plain(f"{op}.{t}", t, t, t) for op in spellings("min|max", ftz, extras))
    for t in ("f32", "f64"):
        yield plain(f"copysign.{t}", t, t, t)
        for test in ("finite", "infinite", "number", "notanumber", "normal", "subnormal"):
            yield plain(f"testp.{test}.{t}", "pred", t)
    for name in spellings("rcp|sqrt|rsqrt|ex2|lg2", ".approx", "|.ftz", ".f32"):
        yield plain(name, "f32", "f32", approximate=True)
    for name in spellings("sin|cos|tanh", ".approx.f32"):
        yield plain(name, "f32", "angle", approximate=True)
    for name in spellings("div", ".approx|.full", "|.ftz", ".f32"):
        yield plain(name, "f32", "f32", "f32", approximate=True)
    for name in ("rcp.approx.ftz.f64", "rsqrt.approx.f64", "rsqrt.approx.ftz.f64"):
        yield plain(name, "f64", "f64", approximate=True)
    for name in ("ex2.approx.f16", "tanh.approx.f16", "ex2.approx.ftz.bf16"):
        t = name.rsplit(".", 1)[1]
        yield plain(name, t, t, approximate=True)


def comparison_forms() -> Iterator[Form]:
    ordered = ("eq", "ne", "lt", "le", "gt", "ge")
    for t, test in product(INTEGERS, ordered):
        yield plain(f"setp.{test}.{t}", "pred", t, t)
    yield from (plain(f"setp.{c}.u32", "pred", "u32", "u32") for c in ("lo", "ls", "hi", "hs"))
    for test in (*ordered, *(f"{c}u" for c in ordered), "num", "nan"):
        for t in ("f32", "ftz.f32", "f64", "f16", "bf16"):
            value = t.removeprefix("ftz.")
            yield plain(f"setp.{test}.{t}", "pred", value, value)
    for op in ("and", "or", "xor"):
        code = f"setp.lt.{op}.s32 o0|o1, i0, i1, !i2;"
        yield Form(f"setp.lt.{op}.s32", ("pred",) * 2, ("s32", "s32", "pred"), code)
        yield plain(f"set.gt.{op}.f32.f32", "f32", "f32", "f32", "pred")
    for t in ("f16x2", "bf16x2"):
        yield Form(f"setp.lt.{t}", ("pred",) * 2, (t, t), f"setp.lt.{t} o0|o1, i0, i1;")
        yield from (plain(f"set.geu.{d}.{t}", "u32", t, t) for d in (t, "u32"))
    for d, t in (("u32", "s32"), ("f32", "u64"), ("s32", "f64"), ("f16", "f16"), ("u16", "f16")):
        yield plain(f"set.le.{d}.{t}", d, t, t)
    yield from (plain(f"slct.u32.{t}", "u32", "u32", "u32", t) for t in ("s32", "f32"))


def conversion_forms() -> Iterator[Form]:
    integers = ("u8", "s8", *INTEGERS)
    for d, s in product(integers, integers):
        yield plain(f"cvt.{d}.{s}", d, s)
        fits = int(d[1:]) > int(s[1:]) and (d[0], s[0]) != ("u", "s")
        if d != s and not fits:
            yield plain(f"cvt.sat.{d}.{s}", d, s)
    yield Form("cvt to a wider register", ("s64",), ("u32",), "cvt.s16.s8 o0, i0;")
    for f, i in product(("f16", "bf16", "f32", "f64"), integers):
        if f == "bf16" and i[1:] == "8":
            continue
        for r in ROUNDINGS.split("|"):
            yield plain(f"cvt{r}.{f}.{i}", f, i)
            yield plain(f"cvt{r}i.{i}.{f}", i, f)
    for f, r in product(("f16", "bf16", "f32", "f64"), ROUNDINGS.split("|")):
        yield plain(f"cvt{r}i.{f}.{f}", f, f)
    narrowing = [("f16", "f32"), ("bf16", "f32"), ("f16", "f64"), ("bf16", "f64"), ("f32", "f64")]
    for d, s in narrowing:
        yield from (plain(f"cvt{r}.{d}.{s}", d, s) for r in ROUNDINGS.split("|"))
        yield plain(f"cvt.{s}.{d}", s, d)
    for name in (
        *("cvt.ftz.f64.f32", "cvt.rn.ftz.f32.f64", "cvt.sat.f32.f32", "cvt.ftz.f32.f32"),
        *("cvt.rmi.ftz.s32.f32", "cvt.rpi.ftz.f32.f32", "cvt.rn.sat.f32.s32", "cvt.rn.sat.f16.f32"),
        *("cvt.rn.f16.bf16", "cvt.rn.bf16.f16", "cvt.rna.tf32.f32", "cvt.rna.satfinite.tf32.f32"),
        *spellings("cvt", ".rn|.rz", "|.relu", ".tf32.f32"),
        *spellings("cvt", ".rn|.rz", ".relu|.satfinite", ".f16|.bf16", ".f32"),
    ):
        yield plain(name, *name.split(".")[-2:])
    for name in spellings("cvt", ".rn|.rz", "|.relu", ".f16x2|.bf16x2", ".f32"):
        yield plain(name, "u32", "f32", "f32")
    for t in ("e4m3x2", "e5m2x2"):
        yield plain(f"cvt.rn.satfinite.{t}.f32", "u16", "f32", "f32")
        yield plain(f"cvt.rn.satfinite.{t}.f16x2", "u16", "f16x2")
        yield plain(f"cvt.rn.f16x2.{t}", "u32", "u16")
        yield plain(f"cvt.rn.satfinite.relu.{t}.f32", "u16", "f32", "f32")
        yield plain(f"cvt.rn.relu.f16x2.{t}", "u32", "u16")
    yield from (plain(f"cvt.pack.sat.{t}.s32", "u32", "s32", "s32") for t in ("u16", "s16"))
    for name in spellings("cvt.pack.sat", ".u|.s", "2|4|8", ".s32.b32"):
        yield plain(name, "u32", "s32", "s32", "u32")


def memory_forms() -> Iterator[Form]:
    updates = [f"{op}.{t}" for op in ("min", "max") for t in INTEGERS[2:]]
    updates += spellings("and|or|xor|exch|cas", ".b32|.b64")
    updates += spellings("add", ".u32|.u64|.f32|.f64|.noftz.f16|.noftz.f16x2|.noftz.bf16x2")
    for update, space in product([*updates, "inc.u32", "dec.u32", "cas.b16"], ("global", "shared")):
        if space == "shared" and update.endswith("x2"):
            continue  # for these, CUDA 13.0's code on the H100 does not give the documented sums
        t = update.rsplit(".", 1)[1]
        t = "u" + t[1:] if t[1:].isdigit() and t[0] == "b" else t
        bits = "b32" if t.endswith("x2") else "b" + t[-2:]
        at, extra = "[slot]" if space == "shared" else "[scratch]", ", i2" * ("cas" in update)
        code = (
            f"st.{space}.{bits} {at}, i0; atom.{space}.{update} o0, {at}, i1{extra};"
            f"ld.{space}.{bits} o1, {at};"
        )
        yield Form(f"atom.{space}.{update}", (t, t), (t,) * (3 if extra else 2), code)
    code = (
        "st.shared.v2.u64 [slot], {i0, i1}; st.shared.v2.u8 [slot+2], {i1, i0};"
        "ld.shared.s8 o0, [slot+3]; ld.shared.s32 o1, [slot+4];"
        "ld.shared.v4.s8 {o2, o3, o4, o5}, [slot]; ld.shared.v2.u16 {o6, o7}, [slot+12];"
    )
    yield Form("ld and st of parts", ("s64",) * 2 + ("s32",) * 6, ("u64",) * 2, code)


def wide_atomic_forms() -> Iterator[Form]:
    for (space, at), update in product(
        (("global", "scratch"), ("shared", "slot")), ("cas", "exch")
    ):
        code = (
            f"{{ .reg .b128 old, expected, new; st.{space}.v2.b64 [{at}], {{i0, i1}};"
            "mov.b128 expected, {i2, i3}; mov.b128 new, {i3, 77};"
            f"atom.{space}.{update}.b128 old, [{at}], {'expected, ' * (update == 'cas')}new;"
            f"mov.b128 {{o0, o1}}, old; ld.{space}.v2.b64 {{o2, o3}}, [{at}]; }}"
        )
        yield Form(f"atom.{space}.{update}.b128", ("u64",) * 4, ("u64",) * 4, code)


def bulk_reduction_forms() -> Iterator[Form]:
    for update in (
        *spellings("add", ".u32|.s32|.u64|.f32|.f64|.noftz.f16|.noftz.bf16"),
        *spellings("min|max", ".u32|.s32|.u64|.s64|.f16|.bf16"),
        *spellings("and|or|xor", ".b32|.b64"),
        *("inc.u32", "dec.u32"),
    ):
        t = update.rsplit(".", 1)[1]
        kind = t + "x2" if t.endswith("16") else "u" + t[1:] if t[0] == "b" else t
        words = "v2.b64" if t.endswith("64") else "v4.b32"
        count = int(words[1])
        name = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{update}"
        old, given = (", ".join([a, b] * (count // 2)) for a, b in (("i0", "i1"), ("i1", "i0")))
        code = (
            f"st.global.{words} [scratch], {{{old}}}; st.shared.{words} [slot], {{{given}}};"
            f"fence.proxy.async; {name} [scratch], [slot], 16;"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
            "ld.global.v2.b64 {o0, o1}, [scratch];"
        )
        yield Form(name, ("u64",) * 2, (kind,) * 2, code)


FORMS = [
    *integer_forms(),
    *bit_forms(),
    *float_forms(),
    *comparison_forms(),
    *conversion_forms(),
    *memory_forms(),
    *wide_atomic_forms(),
    *bulk_reduction_forms(),
]
