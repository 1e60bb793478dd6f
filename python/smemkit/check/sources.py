"""Where compiled code is cached, and where CUDA code that comes as a string was written."""

import ast
import functools
import hashlib
import inspect
import os
import re
import sys
import tempfile
from pathlib import Path

_OWN_FOLDER = Path(__file__).parent
# For `%`, string.Template, `format`, or an f-string as _literals gives it.
_FIELD = re.compile(r"%(?:\(\w+\))?[\d.]*[sdfgr]|\$\{\w+\}|\$\w+|\{[\w.]*(?:[:!][^{}]*)?\}|\x00")


def cache_folder(name: str) -> Path:
    """A lasting folder, apart from the framework's own: what it holds must not reach a GPU."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "smemkit")
    folder = root.absolute() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:  # Containers often have no home. This one lasts until the report is written.
        folder = Path(os.environ["SMEMKIT_CHECK_FINDINGS"]).with_name("cache") / name
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def keep(source: str, name: str = "source.cu") -> Path:
    """Saves generated code, so that the report can show its lines."""
    data = source.encode(errors="surrogateescape")
    folder = cache_folder(f"sources/{hashlib.sha256(data).hexdigest()[:12]}")
    if not (folder / name).exists():
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            file.write(data)
        os.replace(file.name, folder / name)
    return folder / name


def _users_files() -> list[str]:
    """The calling code's, innermost first, then the other modules', then CUDA files nearby."""
    paths = []
    frame = inspect.currentframe()
    while frame is not None:
        paths.append(frame.f_code.co_filename)
        frame = frame.f_back
    # A lazy module would load if it were asked in the usual way.
    paths += (inspect.getattr_static(each, "__file__", "") for each in list(sys.modules.values()))
    paths = [path for path in dict.fromkeys(paths) if isinstance(path, str) and _is_users(path)]
    folders = dict.fromkeys(Path(path).parent for path in paths)
    return paths + [path for folder in folders for path in _cuda_files(folder)]


@functools.cache
def _cuda_files(folder: Path) -> list[str]:
    return sorted(str(path) for pattern in ("*.cu*", "*/*.cu*") for path in folder.glob(pattern))


@functools.cache
def _text(path: str) -> str:
    try:
        is_source = path.endswith((".py", ".cu", ".cuh"))
        return Path(path).read_text(errors="replace") if is_source else ""
    except OSError:
        return ""


def _is_users(path: str) -> bool:
    is_installed = "-packages/" in path or path.startswith(os.path.dirname(os.__file__) + "/")
    return path.endswith(".py") and not is_installed and Path(path).parent != _OWN_FOLDER


@functools.cache
def _literals(path: str) -> list[tuple[int, list[str]]]:
    """The first line and the stripped lines of each string that lies in its file line for line.

    A field of an f-string is a null character. A CUDA file is one string.
    """
    if not path.endswith(".py"):
        first = _text(path).count("\n") - _text(path).lstrip().count("\n") + 1
        return [(first, [line.strip() for line in _text(path).strip().split("\n")])]
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []
    found: list[tuple[int, list[str]]] = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant | ast.JoinedStr):
            continue
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        values = [part.value if isinstance(part, ast.Constant) else "\0" for part in parts]
        text = "".join(value for value in values if isinstance(value, str))
        lines = [line.strip() for line in text.split("\n")]
        # A backslash after the opening quotes drops the first line.
        dropped = (node.end_lineno or 0) - node.lineno + 1 - len(lines)
        if dropped == 0 or (dropped == 1 and _ends_with_backslash(path, node.lineno)):
            filled = [index for index, line in enumerate(lines) if line != ""]
            if any(lines):
                found.append((node.lineno + dropped + filled[0], lines[filled[0] : filled[-1] + 1]))
    return found


def _ends_with_backslash(path: str, line: int) -> bool:
    return Path(path).read_bytes().splitlines()[line - 1].endswith((b'"""\\', b"'''\\"))


def line_directive(line: int, path: str | Path) -> str:
    escaped = os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'#line {line} "{escaped}"'


def _characters_filled(literal: list[str], lines: list[str]) -> int | None:
    """How many characters of `lines` must come from the literal's fields; None if it cannot fit."""
    if len(literal) != len(lines):
        return None
    filled = 0
    for wanted, line in zip(literal, lines, strict=True):
        if wanted != line:
            fixed = _FIELD.split(wanted)
            # `format` halves doubled braces, and the others their own sign.
            patterns = (re.sub(r"(\\[{}$]|%)\1", r"\1{1,2}", re.escape(part)) for part in fixed)
            match = re.fullmatch("(.*)".join(patterns), line)
            if match is None:
                return None
            filled += sum(map(len, match.groups()))
    return filled if 2 * filled < sum(map(len, lines)) else None


def with_origin(source: str, name: str = "source.cu") -> str:
    """Adds `#line` directives, so that findings point into the user's string literals.

    What is in no literal of the user's modules, nor in a CUDA file beside them, is shown from a
    copy called `name`.
    """
    lines = source.split("\n")
    stripped = [line.strip() for line in lines]
    # Parsing is slow, so a file must first hold one of the longer lines.
    clues = [line.strip("{} ") for line in sorted(stripped, key=len)[-20:] if line.strip("{} ")]
    files = [path for path in _users_files() if any(clue in _text(path) for clue in clues)]
    literals = [(path, *literal) for path in files for literal in _literals(path)]
    # Of short strings, only one that is the whole source is surely its origin.
    least = min(3, sum(map(bool, stripped)))
    literals = [literal for literal in literals if len(literal[2]) >= least]

    marked, at, is_in_copy = [], 0, False
    while at < len(lines):
        length = 1
        may_mark = stripped[at] != "" and not (at > 0 and stripped[at - 1].endswith("\\"))
        fits = [
            (-len(literal), filled, line_directive(first, path))
            for path, first, literal in (literals if may_mark else ())
            if (filled := _characters_filled(literal, stripped[at : at + len(literal)])) is not None
        ]
        fits.sort(key=lambda fit: fit[:2])
        is_tie = len(fits) > 1 and fits[0][:2] == fits[1][:2] and fits[0][1] > 0
        if fits and not is_tie:
            marked.append(fits[0][2])
            length, is_in_copy = -fits[0][0], False
        elif may_mark and not is_in_copy:
            marked.append(line_directive(at + 1, keep(source, name)))
            is_in_copy = True
        marked += lines[at : at + length]
        at += length
    return "\n".join(marked)
