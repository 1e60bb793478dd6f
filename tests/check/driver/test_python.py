"""Scripts, commands and the adapters' core, with no framework: tests/frameworks has those."""

import os
import sys
import textwrap
from pathlib import Path

import pytest
from checker import check

BAD_FREE = "import ctypes\nctypes.CDLL('libcudart.so.13').cudaFree(8)\n"


@pytest.fixture
def run(tmp_path):
    def run(*arguments, files=None, env=None):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        usual = {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return check(*arguments, cwd=tmp_path, env=usual | (env or {}))

    return run


def places(result):
    return [
        (f["locations"][0]["file"], f["locations"][0]["line"]) for f in result.report["findings"]
    ]


def test_a_script_keeps_its_arguments_and_its_path(run):
    script = "import sys; print(sys.argv, [each for each in sys.path if 'smemkit-' in each])"
    result = run("a b.py", "--", "-x", "--", "$y", files={"a b.py": script})
    assert result.stdout == "['a b.py', '-x', '--', '$y'] []\n"
    assert result.causes == ["no-launch"]


@pytest.mark.parametrize(("first_line", "output"), [("#!/bin/cat", "print"), ("", "python")])
def test_an_executable_script_runs_through_its_shebang(run, tmp_path, first_line, output):
    (tmp_path / "s.py").write_text(f"{first_line}\nprint('py' 'thon')")
    (tmp_path / "s.py").chmod(0o755)
    assert output in run("s.py").stdout


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["missing.py"], {}, "cannot open missing.py"),
        (["s.py"], {"PATH": "/nowhere"}, "there is no python3 on PATH"),
        (["--", "no-such-command"], {}, "cannot find no-such-command on PATH"),
        (["--"], {}, "input is required, or a command"),
    ],
)
def test_wrong_calls(run, arguments, env, message):
    result = run(*arguments, files={"s.py": ""}, env=env)
    assert (result.code, message in result.stderr) == (2, True), result.stderr


def test_a_command_is_found_as_a_shell_finds_it(run):
    result = run("--", "python3", "s.py", files={"s.py": BAD_FREE, "python3/file": ""})
    assert (result.errors, places(result)) == ({"invalid-call"}, [("s.py", 2)])


def test_the_line_is_known_while_other_threads_run(run):
    script = """\
        import ctypes, threading
        def free(library):
            for _ in range(300): library.cudaFree(8)
        kinds = [ctypes.CDLL, ctypes.CDLL, ctypes.PyDLL]  # The last keeps the interpreter's lock.
        threads = [threading.Thread(target=free, args=[each('libcudart.so.13')]) for each in kinds]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        """
    result = run("s.py", "--timeout", "30", files={"s.py": script})
    assert ("s.py", 3) in places(result) and "time-limit" not in result.causes


def test_findings_name_their_tests(run):
    tests = """\
        import pytest
        def test_good(): pass
        @pytest.mark.parametrize("text", ["a (b)", "c"])
        def test_bad(text):
            import ctypes; ctypes.CDLL('libcudart.so.13').cudaFree(8)
        def test_last(): pass
        """
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = run("--", "python3", "-m", "pytest", "-q", files={"test_it.py": tests}, env=env)
    (finding,) = result.report["findings"]
    assert finding["tests"] == ["test_it.py::test_bad[a (b)]", "test_it.py::test_bad[c]"]
    assert places(result) == [("test_it.py", 5)]


@pytest.mark.parametrize("start", [[], ["env", "PYTHONPATH=own"], ["env", "-i", "PYTHONPATH=own"]])
def test_the_users_own_sitecustomize_runs_too(run, start):
    files = {"own/sitecustomize.py": "NAME = 'own'"}
    script = "import sys, sitecustomize; print(sitecustomize.NAME, '_smemkit_check' in sys.modules)"
    result = run("--", *start, sys.executable, "-c", script, files=files, env={"PYTHONPATH": "own"})
    assert result.stdout == "own True\n"


@pytest.mark.parametrize("module", ["triton", "torch"])
def test_a_framework_that_has_changed_makes_the_check_incomplete(run, module):
    script = f"import {module}\nprint(type({module}.__loader__).__name__)"
    result = run("s.py", files={"s.py": script, f"{module}/__init__.py": ""})
    assert (result.code, result.stdout) == (3, "SourceFileLoader\n")
    (reason,) = result.report["incomplete"]
    assert "cannot adapt" in reason["message"] and reason["locations"][0]["line"] == 1


def test_a_patch_checks_the_parameters(run):
    script = """\
        import json
        from _smemkit_check.patching import Framework
        @Framework("JSON", "json", tested=("1.2",)).wraps(json, "dumps", ("text",))
        def _(original, text): return "patched"
        print(json.dumps(1))
        """
    result = run("s.py", files={"s.py": script})
    (reason,) = result.report["incomplete"]
    assert result.stdout == "1\n" and "`json.dumps` takes (obj, " in reason["message"]
    assert "JSON 1.2" in reason["help"][0]


def test_code_in_strings_gets_the_lines_of_its_literals(run):
    script = '''\
import os, re, textwrap, kernels
from _smemkit_check.sources import with_origin
INDENTED = """\\
    a
    b
    c"""
FILLED = f"""
d
{1 + 1}
e
"""
source = "\\n".join([textwrap.dedent(INDENTED), "generated", FILLED, kernels.OTHER])
for line in with_origin(source, "made.cu").split("\\n"):
    print(re.sub(r'".*/', "", line).strip('"'), end="," if line else "")
'''
    result = run("s.py", files={"s.py": script, "kernels.py": '\nOTHER = r"""f\ng\\n\nh"""'})
    assert result.stdout == (
        "#line 4 s.py,a,b,c,#line 4 made.cu,generated,#line 8 s.py,d,2,e,"
        "#line 2 kernels.py,f,g\\n,h,"
    )


@pytest.mark.parametrize(("file", "errors"), [("kernel.py", set()), ("kernel.cu", {"race"})])
def test_only_tritons_threads_may_store_differing_copies_of_an_element(run, file, errors):
    script = f"""\
        from ctypes import CDLL, byref, c_void_p
        PTX = b'''.version 8.7 .target sm_90 .address_size 64 .file 1 "{file}"
        .visible .entry k() .reqntid 32 {{
          .reg .b32 r; .shared .align 4 .b8 sum[4];
          .loc 1 1 1
          mov.u32 r, %tid.x; st.shared.b32 [sum], r; ret;
        }}'''
        cuda, module, kernel = CDLL("libcuda.so.1"), c_void_p(), c_void_p()
        CDLL("libcudart.so.13").cudaFree(None)
        cuda.cuModuleLoadData(byref(module), PTX)
        cuda.cuModuleGetFunction(byref(kernel), module, b"k")
        cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
        """
    result = run("s.py", "--library-warnings", files={"s.py": script})
    assert (result.errors, result.causes) == (errors, [])
    assert [finding["kind"] for finding in result.report["findings"]] == ["race"]
