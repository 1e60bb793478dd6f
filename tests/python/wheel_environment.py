"""A temporary virtual environment with the wheel of a finished build, known by a link to it.

Usage: wheel_environment.py create LINK BUILD_DIR | run LINK PYTHON_ARGUMENT... | remove LINK
"""

import os
import shutil
import site
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PREFIX = "smemkit-wheel-"


def pip(*arguments):
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *map(str, arguments)]
    subprocess.run([*command, "--no-deps", "--no-index"], check=True)


def create(link, build_dir):
    remove(link)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX))
    link.symlink_to(folder)
    venv.create(folder, symlinks=True)
    settings = ["cmake.source-dir=python/prebuilt", f"cmake.define.SMEMKIT_BUILD_DIR={build_dir}"]
    options = [f"--config-settings={setting}" for setting in settings]
    pip("wheel", CHECKOUT, "--no-build-isolation", "--wheel-dir", folder, *options)
    (wheel,) = folder.glob("*.whl")
    pip("--python", folder / "bin/python", "install", wheel)
    # NumPy, pytest and the rest are borrowed from this interpreter, behind what was installed.
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))


def run(link, *arguments):
    folder = link.resolve()
    os.chdir(folder)
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.environ.pop("PYTHONPATH", None)
    os.execv(folder / "bin/python", [folder / "bin/python", *arguments])


def remove(link):
    if link.resolve().name.startswith(PREFIX):
        shutil.rmtree(link.resolve(), ignore_errors=True)
    link.unlink(missing_ok=True)


if __name__ == "__main__":
    actions = {"create": create, "run": run, "remove": remove}
    if len(sys.argv) < 3 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    actions[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
