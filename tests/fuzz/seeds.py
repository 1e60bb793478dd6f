"""Small valid inputs for each fuzzer to start from."""

import io
import struct

import numpy as np

PTX = rb""".version 9.0
.target sm_90a, debug
.address_size 64
.file 1 "/src/k\303\244.cu", 0, 12 /* a comment */
.extern .func (.param .b32 result) vprintf(.param .b64 a, .param .b64 b);
.extern .shared .align 16 .b8 dynamic[];
.global .attribute(.managed) .align 8 .u64 table[2][2] =
  {{generic(dynamic)+4, 0xFF00(f)}, {-(1+2*3)}};
.const .v2 .f32 weights[] = {0f3F800000, -1.5e-3, 0d3FF0000000000000};
.visible .entry _ZN12_GLOBAL__N_11kIfLi16EEEvPT_(.param .u64 .ptr .global .align 4 p)
.maxntid 256, 1, 1 .reqntid 32 .pragma "nounroll";
{
  .reg .b32 %r<8>;
  .shared .align 4 .b8 _ZZ1kE4tile_$_0[128];
  .loc 1 4 3
  .loc 1 9 1, function_name $L__info+1, inlined_at 1 4 3
  .pragma "used_bytes_mask 0xF";
  @!%p1 ld.shared::cta.v2.u32 {%r1, _}, [%r2+-8]; // a comment
$L: shfl.sync.up.b32 %r3|%p2, %tid.x, 0b11, 017, ~0U;
  targets: .branchtargets $L, $L;
  { proto: .callprototype ()_ (.param .b32 _); call.uni (result), f, (a, b), proto; }
  tex.2d.v4.f32.s32 {%f1}, [%rd1, {%r1, %r2}];
}
.alias g, f;
.section .debug_str { $L__info: .b8 95, 0 }
"""

SUPPRESSIONS = rb"""{"format": 1, "suppressions": [ // accepted
  {"kind": "bank-conflict", "kernel": "scale<*, 16>", "reason": "caf\u00e9 \ud83d\ude00"},
  /* another */ {"file": "./vendor/*/*.cuh"}]}
"""


def fatbin(*entries):
    """Each entry is its architecture, flags, payload and size when unpacked."""
    body = b"".join(
        struct.pack("<HHIQI8xI8xQ8xQ", 1, 0, 64, len(data), len(data), sm, flags, size) + data
        for sm, flags, data, size in entries
    )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def npy(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


SEEDS = {
    "ptx": [PTX],
    "fatbin": [
        fatbin((75, 0, b".version 9.0\0", 0), (90, 0x10_0000, b".version", 0)),
        fatbin((75, 0x2000, b"\x30ptx", 3)),
        fatbin((90, 0x8000, b"\x28\xb5\x2f\xfd\x20\x03\x19\0\0ptx", 3)),
    ],
    "suppressions": [SUPPRESSIONS],
    "npy": [
        npy(np.array(values, dtype, order=order), version)
        for dtype in ["?", "i1", ">i2", "<u4", "<i8", "<f2", ">f4", "<f8", ">c8", "<c16"]
        for values, order, version in [([[1, 0, 3], [4, 5, 6]], "F", (1, 0)), (7, "C", (3, 0))]
    ],
}
