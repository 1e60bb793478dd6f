"""An instruction form, whose results are compared with a GPU's.

A form's code reads registers i0, i1, ... and writes o0, o1, ...; `slot` is a thread's own 16 bytes
of shared memory, `scratch` its outputs in global memory, and `tile` is 8 KiB of shared memory.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Form:
    name: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]  # PTX types, or other kinds of value that probe.py knows
    code: str
    approximate: bool = False
    threads: int = 32  # of a block


def plain(name: str, output: str, *inputs: str, approximate: bool = False) -> Form:
    operands = ", ".join(f"i{n}" for n in range(len(inputs)))
    return Form(name, (output,), inputs, f"{name} o0, {operands};", approximate)


def spellings(*choices: str) -> Iterator[str]:
    """Each argument lists alternatives between bars: ("add", "|.sat") gives add and add.sat."""
    return ("".join(parts) for parts in product(*(choice.split("|") for choice in choices)))
