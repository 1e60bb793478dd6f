"""`cmake --install` and the `cpack` tarball, each moved elsewhere and used from outside."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("SMEMKIT_BUILD_DIR", HERE / "../../build")).resolve()
HAS_CHECKER = os.environ.get("SMEMKIT_HAS_CHECKER", "1") == "1"
SYSTEM_LIBRARY = re.compile(r"lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
SEARCH_PATHS = {"LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH"}


def run(*command, exit_code=0):
    env = {name: value for name, value in os.environ.items() if name not in SEARCH_PATHS}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
    assert result.returncode == exit_code, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder / "staging")
    (tarball,) = folder.glob("staging/smemkit-*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder)
    (root,) = folder.glob("smemkit-*")
    return root.rename(folder / "unpacked here")


@pytest.fixture(params=["installed", "unpacked"])
def prefix(request):
    return request.getfixturevalue(request.param)


def binaries_in(prefix):
    return [prefix / "bin/smemkit", *prefix.rglob("*.so.*")]


def libraries_loaded_by(binary):
    found = re.findall(r"(\S+) => (.+?)(?: \(0x\w+\))?$", run("ldd", binary), re.MULTILINE)
    return {name: Path(path).resolve() for name, path in found}


def build_project(name, prefix, folder):
    run("cmake", "-S", HERE / name, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)
    return folder / "user"


def test_the_tool_computes(prefix, tmp_path):
    np.save(matrix := tmp_path / "a.npy", np.array([[1.0, 2], [3, 4]]))
    (link := tmp_path / "smemkit").symlink_to(prefix / "bin/smemkit")
    assert run(link, "matmul", matrix, matrix) == "[[ 7. 10.]\n [15. 22.]]\n"


def test_a_cpp_project_needs_no_toolkit(prefix, tmp_path):
    program = build_project("host", prefix, tmp_path)
    assert run(program) == "7 10 15 22 refused\n"
    assert "CUDA" not in (tmp_path / "CMakeCache.txt").read_text()
    assert libraries_loaded_by(program)["libcudart.so.13"].is_relative_to(prefix)


def test_a_cuda_project_uses_the_building_blocks(prefix, tmp_path):
    program = build_project("device", prefix, tmp_path)
    if not HAS_CHECKER:
        pytest.skip("it compiled, but running it needs the checker")
    assert run(prefix / "bin/smemkit", "check", program) == "1 4 2 5 3 6 "


@pytest.mark.skipif(not HAS_CHECKER, reason="the checker is not built")
def test_the_checker_catches_a_race(prefix):
    run(prefix / "bin/smemkit", "check", HERE / "../../examples/transpose_race.cu", exit_code=1)


@pytest.mark.skipif(not HAS_CHECKER, reason="the checker is not built")
def test_python_finds_the_checkers_adapters(prefix):
    script = "from _smemkit_check import checker; checker.library.cudaFree(8)"
    run(prefix / "bin/smemkit", "check", "--", sys.executable, "-Bc", script, exit_code=1)


@pytest.mark.skipif(not HAS_CHECKER, reason="the checker is not built")
def test_smemkit_add_check_makes_tests_of_an_ordinary_target(installed, tmp_path):
    build_project("checked", installed, tmp_path)
    ctest = ["ctest", "--test-dir", tmp_path, "--output-on-failure", "--no-tests=error", "-R"]
    assert "transpose_race.cu:9: error: unordered" in run(*ctest, r"user\.check", exit_code=8)
    run(*ctest, "cured")
    assert (tmp_path / "a report.sarif").exists()


def test_search_paths_are_relative_and_can_be_overridden(prefix):
    for binary in binaries_in(prefix):
        section = run("readelf", "--dynamic", binary)
        assert "(RPATH)" not in section, binary
        for search_path in re.findall(r"\(RUNPATH\).*\[(.*)\]", section):
            assert all(entry.startswith("$ORIGIN") for entry in search_path.split(":")), binary


def test_the_tarball_takes_only_the_c_and_cpp_runtimes_from_the_system(unpacked):
    assert "libsmemkit.so.0" in libraries_loaded_by(unpacked / "bin/smemkit")
    for binary in binaries_in(unpacked):
        for name, path in libraries_loaded_by(binary).items():
            assert SYSTEM_LIBRARY.match(name) or path.is_relative_to(unpacked), (binary, name)


def test_each_bundled_library_has_its_notice(prefix):
    names = [library.name.split(".")[0] for library in prefix.rglob("bundled/*")]
    assert "libcudart" in names
    for name in names:
        notice = (prefix / f"share/doc/smemkit/licenses/{name}.txt").read_text()
        assert re.search("copyright|license", notice, re.IGNORECASE)
