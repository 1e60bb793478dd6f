"""The driver and cuBLAS are served however a program reaches them, and nothing else passes."""

import sys
from pathlib import Path

import pytest
from checker import BEHAVIOURS, check

BUILT = BEHAVIOURS.parent
OPEN = BUILT / "open_library"
STEPS = Path(__file__).parent / "programs/driver_steps.py"


def step(*arguments, options=()):
    result = check(*options, sys.executable, "--", "-S", STEPS, *arguments)
    assert result.report["program"]["exit_code"] == 0, result.stderr
    return result


def built(path):
    if not path.exists():
        pytest.skip("the toolkit lacks a library")
    return path


@pytest.mark.parametrize("library", ["cuda_driver", "cublas"])
def test_a_library_may_link_what_its_program_does_not(library):
    linked = check(built(BUILT / f"via_{library}"))
    assert (linked.code, linked.stdout) == (0, "status 0\n"), linked.stderr
    opened = check(OPEN, "--", f"libwith_{library}.so", "_Z4workv")
    assert (opened.code, opened.stdout) == (0, "status 0\n"), opened.stderr


def test_a_static_runtime_counts_only_once_it_is_used(tmp_path):
    package = tmp_path / "site-packages/fast"
    package.mkdir(parents=True)
    library = package / "kernels.so"
    library.write_bytes(built(BUILT / "libwith_static_runtime.so").read_bytes())
    script = '"$0" fill; "$@"'
    assert check("sh", "--", "-c", script, BEHAVIOURS, OPEN, library).code == 0
    used = check("sh", "--", "-c", script, BEHAVIOURS, OPEN, library, "_Z4workv")
    assert (used.code, used.causes) == (3, ["unchecked-process"])
    assert "leave out this use of the package `fast`" in used.stderr


@pytest.mark.parametrize(
    ("library", "name", "code"),
    [
        ("libcuda.so.1", "cuArrayCreate_v2", 801),
        ("libcuda.so.1", "cuStreamWaitValue32_v2_ptsz", 801),
        ("libcuda.so.1", "cuMemcpyWithAttributesAsync", 801),
        ("/a/wheel/libcudart.so.13", "cudaGreenCtxCreate", 801),
        ("/a/wheel/libcublas.so.13", "cublasStrsm_v2_64", 15),
        ("libcublasLt.so", "cublasLtMatrixTransform", 15),
    ],
)
def test_a_call_that_is_lacking_is_named(library, name, code):
    result = step("lacking", library, name)
    assert (result.stdout, result.causes) == (f"{code}\n", ["unsupported-api"])
    assert f"`{name.removesuffix('_ptsz')}`" in result.stderr


@pytest.mark.parametrize(
    ("middle", "errors", "causes"),
    [
        ("written", set(), []),
        ("fresh", {"uninitialized"}, []),
        ("absent", {"out-of-bounds"}, []),
        ("closed", {"out-of-bounds"}, []),
        ("unmapped", {"out-of-bounds"}, []),
        ("alias", set(), ["unsupported-api"]),
        ("read-only", set(), ["unsupported-api"]),
    ],
)
def test_kernels_reach_only_accessible_virtual_memory(middle, errors, causes):
    result = step("virtual_memory", middle)
    assert (result.errors, result.causes) == (errors, causes), result.stderr
    assert ("reserved range" in result.stderr) == ("out-of-bounds" in errors)


def test_a_kernel_ends_with_its_module():
    assert "module has been unloaded" in step("unloaded").stderr


@pytest.mark.parametrize(
    ("name", "errors"), [("cuLaunchKernel", set()), ("cuLaunchKernel_ptsz", {"race"})]
)
def test_a_per_thread_name_has_its_own_default_stream(name, errors):
    assert step("default_stream", name).errors == errors


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"\x7fELF\2\1\1", "it is machine code"),
        (b"\x50\xed\x55\xba\1\0\x10\0" + b"\xff" * 8, "damaged"),
        (b"", "expected `.version`"),
    ],
)
def test_a_module_without_ptx_is_explained(tmp_path, contents, words):
    (tmp_path / "module").write_bytes(contents)
    result = step("module_file", tmp_path / "module")
    assert result.code == 3
    assert words in result.stderr


@pytest.mark.parametrize(("architecture", "kib"), [("sm_100", 227), ("sm_120f", 99)])
def test_blackwell_has_its_limits(architecture, kib):
    options = "--arch", architecture
    assert step("shared_memory", str(kib << 10), options=options).code == 0
    assert step("shared_memory", str((kib << 10) + 1), options=options).errors == {"invalid-launch"}


def test_tcgen05_is_incomplete():
    fence = "tcgen05.fence::before_thread_sync;"
    result = step("instruction", "sm_100a", fence, options=("--arch", "sm_100a"))
    assert result.causes == ["unsupported-instruction"]


@pytest.mark.parametrize(
    ("atomic", "errors"),
    [("atom.relaxed.gpu.global.add.u32", set()), ("atom.add.relaxed.gpu.u32", {"race"})],
    ids=["atomicAdd", "memory_order_relaxed"],
)
def test_blackwells_spelling_of_atomic_add_needs_no_second_fence(atomic, errors):
    result = step("last_ticket", atomic, options=("--arch", "sm_100"))
    assert (result.errors, result.causes) == (errors, []), result.stderr


def test_registers_are_counted_in_ptx_of_a_later_release():
    assumed_if_unknown = 32
    assert 0 < int(step("registers").stdout) < assumed_if_unknown
