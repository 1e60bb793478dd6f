"""Forms in which the lanes of a warp work together."""

from collections.abc import Iterator
from itertools import product

from form import Form, plain, spellings


def warp_forms() -> Iterator[Form]:
    for mode in ("up", "down", "bfly", "idx"):
        code = f"shfl.sync.{mode}.b32 o0|o1, i0, i1, i2, -1;"
        yield Form(f"shfl.sync.{mode}", ("u32", "pred"), ("u32", "count", "u32"), code)
    halves = "{ .reg .pred p; .reg .b32 m; mov.u32 m, %laneid; setp.lt.u32 p, m, 4;"
    halves += "selp.b32 m, 15, -16, p;"
    for mode in ("all.pred", "any.pred", "uni.pred", "ballot.b32"):
        output = "pred" if mode.endswith("pred") else "u32"
        yield Form(f"vote.{mode}", (output,), ("pred",), f"{halves}vote.sync.{mode} o0, i0, m; }}")
    for op in [*spellings("add|min|max", ".u32|.s32"), *spellings("and|or|xor", ".b32")]:
        yield Form(f"redux.{op}", ("u32",), ("u32",), f"{halves}redux.sync.{op} o0, i0, m; }}")
    for bits in (32, 64):
        code = f"{halves}and.b{bits} i0, i0, 1; match.any.sync.b{bits} o0, i0, m;"
        code += f"match.all.sync.b{bits} o1|o2, i0, m; }}"
        yield Form(f"match.b{bits}", ("u32", "u32", "pred"), (f"u{bits}",), code)


def registers(prefix: str, first: int, count: int) -> str:
    return "{" + ", ".join(f"{prefix}{n}" for n in range(first, first + count)) + "}"


def matrix_forms() -> Iterator[Form]:
    for count, trans in product((1, 2, 4), ("", ".trans")):
        shape = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        code = f"st.shared.v4.u32 [slot], {registers('i', 0, 4)}; bar.sync 0;"
        load = f"ldmatrix.{shape} {registers('o', 0, count)}, [slot];"
        yield Form(f"ldmatrix.{shape}", ("u32",) * count, ("u32",) * 4, code + load)
        store = f"stmatrix.{shape} [slot], {registers('i', 0, count)}; bar.sync 0;"
        store += f"ld.shared.v4.u32 {registers('o', 0, 4)}, [slot];"
        yield Form(f"stmatrix.{shape}", ("u32",) * 4, ("u32",) * 4, code + store)
    yield plain("movmatrix.sync.aligned.m8n8.trans.b16", "u32", "u32")
    for shape, types, kinds, (a, b, c) in (
        ("m16n8k16", "f32.f16.f16.f32", ("moderate f16x2", "moderate f32"), (4, 2, 4)),
        ("m16n8k16", "f16.f16.f16.f16", ("moderate f16x2", "moderate f16x2"), (4, 2, 2)),
        ("m16n8k8", "f32.f16.f16.f32", ("moderate f16x2", "moderate f32"), (2, 1, 4)),
        ("m16n8k16", "f32.bf16.bf16.f32", ("moderate bf16x2", "moderate f32"), (4, 2, 4)),
        ("m16n8k8", "f32.tf32.tf32.f32", ("moderate tf32", "moderate f32"), (4, 2, 4)),
        ("m16n8k4", "f32.tf32.tf32.f32", ("moderate tf32", "moderate f32"), (2, 1, 4)),
        ("m8n8k4", "f64.f64.f64.f64", ("moderate f64", "moderate f64"), (1, 1, 2)),
        ("m16n8k8", "f64.f64.f64.f64", ("moderate f64", "moderate f64"), (4, 2, 4)),
        ("m16n8k32", "s32.s8.u8.s32", ("u32", "s32"), (4, 2, 4)),
        ("m8n8k16", "satfinite.s32.s8.s8.s32", ("u32", "s32"), (1, 1, 2)),
        ("m16n8k16", "f32.f16.f16.f32", ("f16x2", "f32"), (4, 2, 4)),
        ("m16n8k8", "f32.tf32.tf32.f32", ("tf32", "f32"), (4, 2, 4)),
    ):
        name = f"mma.sync.aligned.{shape}.row.col.{types}"
        operands = (("o", 0, c), ("i", 0, a), ("i", a, b), ("i", a + b, c))
        code = f"{name} {', '.join(registers(*operand) for operand in operands)};"
        inputs = (kinds[0],) * (a + b) + (kinds[1],) * c
        yield Form(f"{name} on {kinds[0]}", (kinds[1].split()[-1],) * c, inputs, code)
    yield from wmma_forms()


def wmma_forms() -> Iterator[Form]:
    fill = "".join(
        f"st.shared.v4.b32 [slot+{128 * n}], {registers('i', n, 4)};" for n in range(0, 16, 4)
    )
    for shape, (a_order, b_order, c_order), t, d, (a, b, c) in (
        ("m16n16k16", ("row", "col", "row"), "f16", "f32", (8, 8, 8)),
        ("m16n16k16", ("col", "row", "col"), "f16", "f32", (8, 8, 8)),
        ("m16n16k16", ("row", "row", "col"), "f16", "f16", (8, 8, 4)),
        ("m32n8k16", ("row", "col", "row"), "f16", "f32", (8, 8, 8)),
        ("m8n32k16", ("col", "row", "row"), "f16", "f32", (8, 8, 8)),
        ("m16n16k16", ("row", "row", "row"), "bf16", "f32", (4, 4, 8)),
        ("m16n16k8", ("row", "col", "row"), "tf32", "f32", (4, 4, 8)),
        ("m16n16k16", ("row", "row", "row"), "s8", "s32", (2, 2, 8)),
    ):
        fa, fb, fc = registers("a", 0, a), registers("b", 0, b), registers("c", 0, c)
        types = f"{d}.{d}" if t == "f16" else f"{d}.{t}.{t}.{d}"
        name = f"wmma.mma.sync.aligned.{a_order}.{b_order}.{shape}.{types}"
        code = (
            f"{{ .reg .b32 a<8>, b<8>, c<8>; {fill} bar.sync 0;"
            f"wmma.load.a.sync.aligned.{a_order}.{shape}.shared.{t} {fa}, [tile];"
            f"wmma.load.b.sync.aligned.{b_order}.{shape}.shared.{t} {fb}, [tile];"
            f"wmma.load.c.sync.aligned.{c_order}.{shape}.shared.{d} {fc}, [tile+1024];"
            f"{name} {fc}, {fa}, {fb}, {fc};"
            f"wmma.store.d.sync.aligned.{c_order}.{shape}.shared.{d} [tile], {fc}; bar.sync 0;"
            f"ld.shared.v4.b32 {registers('o', 0, 4)}, [slot];"
            f"ld.shared.v4.b32 {registers('o', 4, 4)}, [slot+512]; mov.b32 o8, c3; }}"
        )
        kinds = [
            "u32" if k[0] == "s" else "moderate " + k + "x2" * k.endswith("16") for k in (t, d)
        ]
        inputs = (kinds[0],) * 8 + (kinds[1],) * 8
        # The layout of a fragment is opaque, but programs rely on that of the square ones.
        outputs = ("u32",) * (9 if shape.startswith("m16n16") else 8)
        yield Form(name, outputs, inputs, code if len(outputs) == 9 else code.replace("o8", "c0"))


FORMS = [*warp_forms(), *matrix_forms()]
