"""Products of narrow elements and of sparse matrices, by a warp and by a warpgroup."""

from collections.abc import Iterator

from form import Form
from warp_forms import registers

BITS = {"f16": 16, "bf16": 16, "tf32": 32, "e4m3": 8, "e5m2": 8, "f32": 32, "s32": 32, "b1": 1}
BITS |= {"s8": 8, "u8": 8, "s4": 4, "u4": 4}


def word_of(element: str, extreme: bool = False) -> str:
    """The kind of value that fills a register with such elements."""
    if element[0] in "su" or element == "b1":
        return "s32" if element == "s32" else "u32"
    return "moderate " * (not extreme) + element + {32: "", 16: "x2", 8: "x4"}[BITS[element]]


def metadata_of(element: str, is_ordered: bool = True) -> str:
    return "one of two" if element == "tf32" else "ordered" if is_ordered else "unordered"


def mma(m: int, k: int, types: str, sparse: str = "", selector: int = 0, extreme=False) -> Form:
    d, a, b = [t for t in types.split(".") if t in BITS][:3]
    counts = (m * k * BITS[a] // (2048 if sparse else 1024), k * BITS[b] // 128, m * BITS[d] // 128)
    name = f"mma{sparse}.sync.aligned.m{m}n8k{k}.row.col.{types}"
    operands, inputs = [registers("o", 0, counts[2])], []
    for element, count in zip((a, b, d), counts, strict=True):
        operands.append(registers("i", len(inputs), count))
        inputs += [word_of(element, extreme)] * count
    if sparse:
        operands.append(f"i{len(inputs)}, {selector}")
        inputs.append(metadata_of(a, "ordered" in sparse))
    title = name + f", selector {selector}" * bool(sparse) + " on extremes" * extreme
    return Form(title, ("u32",) * counts[2], tuple(inputs), f"{name} {', '.join(operands)};")


def narrow_forms() -> Iterator[Form]:
    for k in (16, 32):
        for types in ("f32.e4m3.e4m3.f32", "f32.e5m2.e4m3.f32", "f16.e4m3.e5m2.f16"):
            yield from (mma(16, k, types, extreme=extreme) for extreme in (False, True))
    for m, k in ((8, 32), (16, 32), (16, 64)):
        yield from (mma(m, k, types) for types in ("s32.s4.u4.s32", "satfinite.s32.u4.s4.s32"))
    for m, k in ((8, 128), (16, 128), (16, 256)):
        yield from (mma(m, k, f"s32.b1.b1.s32.{op}.popc") for op in ("and", "xor"))


def sparse_forms() -> Iterator[Form]:
    for k, types, selectors in (
        (16, "f32.f16.f16.f32", (0, 3)),
        (32, "f32.f16.f16.f32", (0, 1)),
        (32, "f16.f16.f16.f16", (1,)),
        (16, "f32.bf16.bf16.f32", (2,)),
        (32, "f32.bf16.bf16.f32", (0,)),
        (8, "f32.tf32.tf32.f32", (0, 1)),
        (16, "f32.tf32.tf32.f32", (0, 1)),
        (32, "s32.s8.u8.s32", (0, 1)),
        (64, "satfinite.s32.u8.s8.s32", (0,)),
        (64, "s32.s4.u4.s32", (0, 1)),
        (128, "s32.u4.s4.s32", (0,)),
        (64, "f32.e4m3.e5m2.f32", (0,)),
    ):
        yield from (mma(16, k, types, ".sp::ordered_metadata", s) for s in selectors)
    yield mma(16, 32, "f32.f16.f16.f32", ".sp::ordered_metadata", extreme=True)
    yield mma(16, 32, "f32.f16.f16.f32", ".sp")
    yield mma(16, 64, "s32.s8.s8.s32", ".sp")


def narrow_wmma_forms() -> Iterator[Form]:
    for k, t, op, stride in ((32, "s4", "", 64), (32, "u4", "", 32), (128, "b1", ".xor.popc", 256)):
        shape = f"m8n8k{k}"
        name = f"wmma.mma{op}.sync.aligned.row.col.{shape}.s32.{t}.{t}.s32"
        code = (
            f"{{ .reg .b32 a, b; st.shared.v4.b32 [slot], {registers('i', 0, 4)}; bar.sync 0;"
            f"wmma.load.a.sync.aligned.row.{shape}.shared.{t} {{a}}, [tile], {stride};"
            f"wmma.load.b.sync.aligned.col.{shape}.shared.{t} {{b}}, [tile+256];"
            f"wmma.load.c.sync.aligned.col.{shape}.shared.s32 {{o0, o1}}, [tile+128];"
            f"{name} {{o0, o1}}, {{a}}, {{b}}, {{o0, o1}}; }}"
        )
        yield Form(name, ("u32",) * 2, ("u32",) * 4, code)


def wgmma(
    types: str, rest: str, selector: int | None = None, *, shared=False, swizzle=0, extreme=False
) -> Form:
    """A is i0 to i3, or with `shared` the tile's last quarter; B is in the rest of the tile."""
    d, a, b = [t for t in types.split(".") if t in BITS]
    is_sparse, sums = selector is not None, BITS[d] // 4
    k = (512 if is_sparse else 256) // BITS[a]
    name = f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.m64n16k{k}.{types}"
    inputs = (
        (word_of(a, extreme),) * 4 + (word_of(b, extreme),) * 12 + (word_of(d, extreme),) * sums
    )
    code = "{ .reg .b64 start, a, b;"
    for quarter, first in enumerate((4, 8, 12, 0)):
        code += f"st.shared.v4.b32 [slot+{2048 * quarter}], {registers('i', first, 4)};"
    code += "".join(f"mov.b32 o{n}, i{16 + n};" for n in range(sums))
    leading = 2048 if swizzle else 128
    code += (
        "mov.u64 start, tile; shr.u64 start, start, 4;"
        f"add.u64 a, start, {(6144 | 128 << 16 | 256 << 32) >> 4};"
        f"add.u64 b, start, {(leading << 16 | 1024 << 32) >> 4 | swizzle << 62};"
        "fence.proxy.async; bar.sync 0; wgmma.fence.sync.aligned;"
        f"{name} {registers('o', 0, sums)}, {'a' if shared else registers('i', 0, 4)}, b,"
        f"{f'i{len(inputs)}, {selector},' * is_sparse} 1{rest};"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"
    )
    title = f"{name}{rest}, swizzle {swizzle}" + f", selector {selector}" * is_sparse
    title += ", A shared" * shared + " on extremes" * extreme
    inputs += (metadata_of(a),) * is_sparse
    return Form(title, ("u32",) * sums, inputs, code, threads=128)


def warpgroup_forms() -> Iterator[Form]:
    for types in ("f32.e4m3.e4m3", "f32.e5m2.e4m3", "f16.e4m3.e5m2"):
        yield from (wgmma(types, ", 1, 1", extreme=extreme) for extreme in (False, True))
    yield wgmma("f32.e4m3.e5m2", ", -1, 1", shared=True, swizzle=1)
    yield wgmma("s32.b1.b1.and.popc", "")
    yield wgmma("s32.b1.b1.and.popc", "", shared=True, swizzle=2)
    yield wgmma("satfinite.s32.s8.s8", "")
    for swizzle in range(4):
        yield wgmma("f32.bf16.bf16", ", 1, -1, 1", swizzle % 2, swizzle=swizzle)
        yield wgmma("f32.f16.f16", ", 1, 1, 0, 0", swizzle % 2, shared=True, swizzle=swizzle)
    yield wgmma("f16.f16.f16", ", 1, 1, 1, 0", 0, shared=True)
    yield wgmma("f32.tf32.tf32", ", 1, 1", 1)
    yield wgmma("f32.e4m3.e5m2", ", 1, 1", 0, shared=True, swizzle=1)
    yield wgmma("f16.e4m3.e4m3", ", 1, 1", 0)
    yield wgmma("s32.s8.u8", "", 0)


FORMS = [*narrow_forms(), *sparse_forms(), *narrow_wmma_forms(), *warpgroup_forms()]
