"""Source files. Each test here runs nvcc, so each tries several things at once."""

import codecs
import os

from checker import check

KERNEL = """\
// Größe: 64
#include "sibling.cuh"
#include <far.cuh>
__global__ void flip(int* out) {
  __shared__ int tile[SIZE];
  put(tile, threadIdx.x);
  out[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}
int main() {
  int* out;
  cudaMalloc(&out, SIZE * sizeof(int));
  flip<<<1, SIZE>>>(out);
  puts(GREETING);
}
"""
SIBLING = "__device__ inline void put(int* tile, int i) {\n  tile[i] = i;\n}\n"


def lines_of_race(result):
    (race,) = [finding for finding in result.report["findings"] if finding["kind"] == "race"]
    return {(location["file"], location["line"]) for location in race["locations"]}


def write_project(source, include_folder, text):
    for folder in (source.parent, include_folder):
        folder.mkdir(exist_ok=True)
    source.write_bytes(text)
    (source.parent / "sibling.cuh").write_text(SIBLING)
    (include_folder / "far.cuh").write_text("#include <cstdio>\n")


def test_odd_paths_and_definitions_stay_text(tmp_path):
    odd = 'it\'s "é" $(touch made) `touch made`, too'
    name, includes = f"{odd}/my {odd}.cu", f"include {odd}"
    text = codecs.BOM_UTF8 + KERNEL.replace("\n", "\r\n").encode()
    write_project(tmp_path / name, tmp_path / includes, text)
    before = sorted(tmp_path.rglob("*"))

    greeting = "a, $(touch made) `b`"
    result = check(name, "-I", includes, "-DSIZE=64", "-D", f'GREETING="{greeting}"', cwd=tmp_path)
    assert (result.code, result.stdout) == (1, greeting + "\n"), result.stderr
    assert lines_of_race(result) >= {(name, 7), (f"{odd}/sibling.cuh", 2)}
    assert "7 |   out[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];\n" in result.stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_utf16_upper_case_extension_debug_build_and_older_architecture(tmp_path):
    write_project(tmp_path / "FLIP.CU", tmp_path / "include", KERNEL.encode("utf-16"))
    flags = [
        "-Iinclude",
        "-DSIZE=64",
        '-DGREETING="hi"',
        "--nvcc-flag",
        "-G",
        "--arch",
        "sm_75",
    ]
    result = check("FLIP.CU", *flags, cwd=tmp_path)
    assert (result.code, result.stdout) == (1, "hi\n"), result.stderr
    assert lines_of_race(result) >= {("FLIP.CU", 7), ("sibling.cuh", 2)}


def test_several_files_in_a_working_folder_with_an_odd_name(tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9 $HOME")
    folder.mkdir()
    (folder / "kernel.cu").write_text("__global__ void k() {}\nvoid go() { k<<<1, 1>>>(); }\n")
    (folder / "main.cpp").write_text("void go();\nint main() { go(); }\n")
    result = check("main.cpp", "kernel.cu", cwd=folder)
    assert (result.code, len(result.report["launches"])) == (0, 1), result.stderr


def test_a_compile_error_shows_nvccs_message_under_the_users_name(tmp_path):
    (tmp_path / "bad one.cu").write_text("\n__global__ void k() { oops(); }\nint main() {}\n")
    result = check("bad one.cu", cwd=tmp_path)
    assert (result.code, result.report) == (2, None)
    assert result.stderr.startswith('bad one.cu(2): error: identifier "oops" is undefined')


def test_what_the_assembler_refuses_does_not_compile(tmp_path):
    (tmp_path / "big.cu").write_text(
        "__global__ void k(int* p) { __shared__ int s[16384]; s[*p] = 1; *p = s[p[1]]; }\n"
        "int main() { k<<<1, 1>>>(nullptr); }\n"
    )
    result = check("big.cu", cwd=tmp_path)
    assert result.code == 2
    assert "too much shared data" in result.stderr


def test_a_file_without_main(tmp_path):
    (tmp_path / "kernel.cu").write_text("__global__ void k(const int* x, int n) {}\n")
    result = check("kernel.cu", cwd=tmp_path)
    assert result.code == 2
    assert "no `main` function in kernel.cu" in result.stderr
    assert "kernel.cu:1: __global__ void k(const int* x, int n)" in result.stderr
    assert "--launch 'k<<<1, 256>>>(int[256], 256)'" in result.stderr


def test_smemkits_own_headers_need_no_flags(tmp_path):
    (tmp_path / "tile.cu").write_text("""\
#include <smemkit/device/tile_io.cuh>
__global__ void idle() {}
int main() {
  idle<<<1, 1>>>();
}
""")
    result = check(tmp_path / "tile.cu")
    assert (result.code, result.stderr.count("warning")) == (0, 0), result.stderr
