"""A wrong call is refused with exit code 2, before anything runs, in words that name the cause."""

import shutil
import subprocess

import pytest
from checker import BEHAVIOURS, TOOL, check


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.cu"], "cannot open missing.cu: No such file"),
        (["missing"], "cannot open missing: No such file"),
        (["src"], "src is a folder"),
        (["examples/example.cuh"], "neither a source file nor an executable"),
        (["examples/matmul.cu", "64"], "arguments go after `--`"),
        (["examples/matmul.cu", "-I", "nowhere"], "nowhere: no such folder"),
        (["examples/matmul.cu", "-D", "=1"], "expected NAME or NAME=VALUE"),
        ([BEHAVIOURS, "-DX=1"], "is already built"),
        ([BEHAVIOURS, "--arch", "sm_70"], "'sm_70'; expected one of sm_75"),
        ([BEHAVIOURS, "--jobs", "0"], "--jobs is '0'"),
        ([BEHAVIOURS, "--max-instructions", "-5"], "--max-instructions is '-5'"),
        ([BEHAVIOURS, "--max-instructions", "1.5"], "a whole number"),
        ([BEHAVIOURS, "--sample-blocks", "0"], "--sample-blocks is '0'"),
        ([BEHAVIOURS, "--max-launches", "x"], "--max-launches is 'x'"),
        ([BEHAVIOURS, "--kernel", "("], "expected a regular expression"),
        ([BEHAVIOURS, "--timeout", "nan"], "--timeout is 'nan'"),
        ([BEHAVIOURS, "--trace-block", "1,2,3,4"], "--trace-block is '1,2,3,4'"),
        ([BEHAVIOURS, "--trace-block", "1,"], "--trace-block is '1,'"),
        ([BEHAVIOURS, "--json", "nowhere/out.json"], "nowhere/out.json: No such file"),
        ([BEHAVIOURS, "--json", "src"], "expected the name of a file"),
        ([BEHAVIOURS, "--html", "nowhere/out.html"], "nowhere/out.html: No such file"),
        ([BEHAVIOURS, "--sarif", "-", "--html", "-"], "two reports cannot both be written to -"),
        ([BEHAVIOURS, "--format", "long"], "'long'; expected full or short"),
        ([BEHAVIOURS, "--format", "short", "--trace"], "tells no trace"),
        ([BEHAVIOURS, "--max-conflicts", "-1"], "expected a whole number from 0"),
        ([BEHAVIOURS, "--max-conflicts", "few"], "--max-conflicts is 'few'"),
        ([BEHAVIOURS, "--suppressions", "missing"], "from missing: No such file"),
        ([BEHAVIOURS, "--suppressions", "src"], "from src: expected a readable file"),
        ([BEHAVIOURS, "--frobnicate"], "--frobnicate"),
    ],
)
def test_wrong_call(arguments, words):
    result = check(*arguments, "--", "ran")
    assert (result.code, result.stdout, result.report) == (2, "", None)
    assert words in result.stderr


@pytest.mark.parametrize("name", ["program", "other.cu"])
def test_the_report_never_replaces_an_input_or_a_source(tmp_path, name):
    shutil.copy(BEHAVIOURS, tmp_path / "program")
    (tmp_path / "other.cu").write_text("// precious\n")
    before = (tmp_path / name).read_bytes()
    assert check("program", "--json", name, cwd=tmp_path).code == 2
    assert (tmp_path / name).read_bytes() == before


def test_a_binary_file_is_not_handed_to_the_compiler(tmp_path):
    shutil.copy(BEHAVIOURS, tmp_path / "program.cu")
    result = check("program.cu", cwd=tmp_path)
    assert result.code == 2
    assert result.stderr == "smemkit: error: program.cu holds binary data; expected source text\n"


def test_no_nvcc():
    result = check("examples/matmul.cu", env={"CUDACXX": "/nowhere/nvcc"})
    assert result.code == 2
    assert "cannot find nvcc" in result.stderr
    assert "install the CUDA 13 toolkit" in result.stderr


def test_a_program_that_cannot_be_started(tmp_path):
    program = tmp_path / "truncated"
    program.write_bytes(BEHAVIOURS.read_bytes()[:40])
    program.chmod(0o755)
    result = check(program)
    assert result.code == 2
    assert f"cannot run {program}" in result.stderr


def test_help_gives_the_exit_codes_and_says_that_host_code_runs():
    text = subprocess.run([TOOL, "check", "--help"], capture_output=True, text=True, check=True)
    assert "3  incomplete" in text.stdout
    assert "host code really runs" in text.stdout
