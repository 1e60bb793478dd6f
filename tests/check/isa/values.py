"""Edge values and seeded random ones, as bit patterns, for each kind of operand."""

import random
from functools import cache
from itertools import product

# The bits of the exponent and of the fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "tf32": (8, 23), "f64": (11, 52)}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2)}
# The four bits that a sparse matrix's metadata may have for each chunk of a row.
ORDERED = (0b0100, 0b1000, 0b1001, 0b1100, 0b1101, 0b1110)
METADATA = {
    "ordered": ORDERED,
    "unordered": (*ORDERED, 0b0001, 0b0010, 0b0110, 0b0011, 0b0111, 0b1011),
    "one of two": (0b0100, 0b1110),
}


def bits_of(kind: str) -> int:
    kind = kind.removeprefix("moderate ")
    if kind in ("count", "pred", "angle", *METADATA) or kind.endswith(("x2", "x4")):
        return 32
    return 1 + sum(FLOATS[kind]) if kind in FLOATS else int(kind[1:])


def float_edges(exponent_bits: int, fraction_bits: int) -> list[int]:
    unit, sign = 1 << fraction_bits, 1 << (exponent_bits + fraction_bits)
    one, infinity = ((1 << (exponent_bits - 1)) - 1) * unit, sign - unit
    first = [0, sign, one, sign | one, infinity, sign | infinity, infinity | unit >> 1, 1]
    first += [one + 1, infinity - 1, unit, sign | infinity | 5]
    rest = [unit - 1, one - 1, one - unit, one + unit // 2, one + unit + unit // 4, unit + 1]
    rest += [min(one + power * unit, infinity - 2) for power in (7, 15, 31, 32, 63)]
    return first + rest + [sign | value for value in [1, *rest]]


@cache
def edges(kind: str) -> list[int]:
    """The most important come first."""
    if kind == "pred":
        return [0, 1]
    if kind == "count":
        return [0, 1, 31, 32, 33, 63, 64, 8, 15, 16, 255, 256, 257, 0xFFFFFFFF, 0x80000000]
    if kind in ("angle", *METADATA) or kind.startswith("moderate") or kind.endswith("x4"):
        return []
    if kind.endswith("x2"):
        halves = edges(kind[:-2])
        return [low | high << 16 for low, high in zip(halves, halves[5:] + halves[:5], strict=True)]
    if kind in FLOATS:
        return float_edges(*FLOATS[kind])
    size = 1 << bits_of(kind)
    near = [0, 1, -1, size // 2, size // 2 - 1, size // 2 + 1, 2, -2, 3, 7, size // 3, -7]
    near += [(1 << power) + step for power in (7, 8, 15, 16, 24, 31, 32, 53) for step in (-1, 1)]
    return list(dict.fromkeys(value % size for value in near))


def random_value(kind: str, source: random.Random) -> int:
    if kind in ("pred", "count"):
        return source.getrandbits(1 if kind == "pred" else 6)
    if kind in METADATA:
        return sum(source.choice(METADATA[kind]) << shift for shift in range(0, 32, 4))
    if kind.endswith("x4"):
        return sum(random_value(kind[:-2], source) << shift for shift in range(0, 32, 8))
    if kind.endswith("x2"):
        return random_value(kind[:-2], source) | random_value(kind[:-2], source) << 16
    name = "f32" if kind == "angle" else kind.removeprefix("moderate ")
    bits = source.getrandbits(bits_of(kind))
    if name not in FLOATS:
        return bits >> source.getrandbits(5) if source.getrandbits(2) == 0 else bits
    if name == kind and source.getrandbits(2) == 0:
        return bits
    exponent_bits, fraction_bits = FLOATS[name]
    exponent = (1 << (exponent_bits - 1)) - 7 + source.getrandbits(4 if name == kind else 3)
    field = ((1 << exponent_bits) - 1) << fraction_bits
    bits = bits & ~field | exponent << fraction_bits
    ties = name == kind and source.getrandbits(2) == 0
    return bits & -(1 << (source.getrandbits(6) % fraction_bits)) if ties else bits


@cache
def cases(kinds: tuple[str, ...], few: bool) -> list[tuple[int, ...]]:
    """Combinations of edge values, then random ones up to a whole number of warps."""
    source = random.Random(" ".join(kinds))
    depth = {1: 64, 2: 8 if few else 32, 3: 12, 4: 5}.get(len(kinds), 0)
    chosen = list(product(*(edges(kind)[:depth] for kind in kinds)))
    total = (len(chosen) + (63 if few else 543)) // 32 * 32
    while len(chosen) < total:
        chosen.append(tuple(random_value(kind, source) for kind in kinds))
    return chosen
