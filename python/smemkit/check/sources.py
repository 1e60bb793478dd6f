"""Where compiled code is cached, and where CUDA code that comes as a string was written."""

import ast
import functools
import hashlib
import inspect
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

_OWN_FOLDER = Path(__file__).parent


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


def _callers_files() -> Iterator[str]:
    """The files of the calling code, innermost first, then of the modules that it has imported."""
    frames = []
    frame = inspect.currentframe()
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    yield from (frame.f_code.co_filename for frame in frames)
    for frame in frames:
        for value in list(frame.f_globals.values()):
            if inspect.ismodule(value):
                yield vars(value).get("__file__") or ""


def _is_users(path: str) -> bool:
    is_installed = "-packages/" in path or path.startswith(os.path.dirname(os.__file__) + "/")
    return path.endswith(".py") and not is_installed and Path(path).parent != _OWN_FOLDER


@functools.cache
def _literals(path: str) -> list[tuple[int, list[str | None]]]:
    """The first line and the stripped lines of each string that lies in its file line for line.

    A line with a field of an f-string is None.
    """
    try:
        tree = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []
    found: list[tuple[int, list[str | None]]] = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant | ast.JoinedStr):
            continue
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        values = [part.value if isinstance(part, ast.Constant) else "\0" for part in parts]
        text = "".join(value for value in values if isinstance(value, str))
        lines = [None if "\0" in line else line.strip() for line in text.split("\n")]
        # A backslash after the opening quotes drops the first line.
        dropped = (node.end_lineno or 0) - node.lineno + 1 - len(lines)
        if dropped == 0 or (dropped == 1 and _ends_with_backslash(path, node.lineno)):
            filled = [index for index, line in enumerate(lines) if line != ""]
            if any(lines):
                found.append((node.lineno + dropped + filled[0], lines[filled[0] : filled[-1] + 1]))
    return found


def _ends_with_backslash(path: str, line: int) -> bool:
    return Path(path).read_bytes().splitlines()[line - 1].endswith((b'"""\\', b"'''\\"))


def _line_directive(line: int, path: str | Path) -> str:
    escaped = os.path.abspath(path).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'#line {line} "{escaped}"'


def with_origin(source: str, name: str = "source.cu") -> str:
    """Adds `#line` directives, so that findings point into the user's string literals.

    What is in no literal of the calling files is shown from a copy called `name`.
    """
    lines = source.split("\n")
    stripped = [line.strip() for line in lines]
    files = [path for path in dict.fromkeys(_callers_files()) if _is_users(path)]
    literals = [(path, *literal) for path in files for literal in _literals(path)]
    # Of short strings, only one that is the whole source is surely its origin.
    least = min(3, sum(map(bool, stripped)))
    literals = [literal for literal in literals if len(literal[2]) >= least]
    literals.sort(key=lambda literal: -len(literal[2]))

    marked, at, is_in_copy = [], 0, False
    while at < len(lines):
        length = 1
        may_mark = stripped[at] != "" and not (at > 0 and stripped[at - 1].endswith("\\"))
        for path, first, literal in literals if may_mark else ():
            here = stripped[at : at + len(literal)]
            if len(here) == len(literal) and all(
                wanted in (line, None) for wanted, line in zip(literal, here, strict=True)
            ):
                marked.append(_line_directive(first, path))
                length, is_in_copy = len(literal), False
                break
        else:
            if may_mark and not is_in_copy:
                marked.append(_line_directive(at + 1, keep(source, name)))
                is_in_copy = True
        marked += lines[at : at + length]
        at += length
    return "\n".join(marked)
