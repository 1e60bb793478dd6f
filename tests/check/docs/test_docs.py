"""The checker's pages show real output and real code. SMEMKIT_UPDATE_DOCS=1 rewrites the output.

A `console` block holds one `$ smemkit check` command and what it prints. If it has a `[...]`, it
keeps only the paragraphs whose titles (the text before the first colon) it already shows.
Those of Python scripts are left to tests/frameworks.
"""

import os
import re
import shlex
import textwrap
from pathlib import Path

import pytest
from checker import BUILD, ROOT, check

RULES = ROOT / "docs/rules"
PAGES = [
    ROOT / "README.md",
    ROOT / "docs/checker.md",
    ROOT / "docs/ci.md",
    ROOT / "docs/tutorial.md",
    *sorted(RULES.glob("*.md")),
]
SOURCES = [*ROOT.glob("examples/*.cu"), *ROOT.glob("tests/check/twins/*.cu")]
SESSION = re.compile(
    r"(?<=```console\n)\$ smemkit check (?!\S+\.py\b)(.*?)\n(.*?)(?=```)", re.DOTALL
)
GAP = "[...]"


def title(paragraph):
    return paragraph.partition(": ")[0]


def replay(session):
    command, shown = session[1], session[2]
    source, *options = shlex.split(command)
    # The build has compiled each source already, as the command would.
    result = check(BUILD / Path(source).with_suffix(""), *options)
    assert result.code != 2, result.stderr
    paragraphs = result.stderr.strip().split("\n\n")
    if GAP not in shown:
        return f"$ smemkit check {command}\n{result.stdout}{result.stderr}"

    titles = {title(paragraph) for paragraph in shown.strip().split("\n\n")} - {GAP}
    assert titles <= {title(paragraph) for paragraph in paragraphs}, result.stderr
    kept = [GAP] if result.stdout else []
    for paragraph in paragraphs:
        if title(paragraph) in titles:
            kept.append(paragraph)
        elif kept[-1:] != [GAP]:
            kept.append(GAP)
    return f"$ smemkit check {command}\n" + "\n\n".join(kept) + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_output_is_real(page):
    text = page.read_text()
    current = SESSION.sub(replay, text)
    if os.environ.get("SMEMKIT_UPDATE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current


def test_code_is_real():
    sources = [source.read_text() for source in SOURCES]
    for page in PAGES:
        for code in re.findall(r"```cuda\n(.*?)```", page.read_text(), re.DOTALL):
            forms = [textwrap.indent(code, " " * indent) for indent in (0, 2, 4)]
            assert any(form in source for form in forms for source in sources), code


def test_every_kind_has_a_page_that_shows_it():
    for twins in ROOT.glob("tests/check/twins/*.cu"):
        kind = twins.stem.replace("_", "-")
        assert f"[{kind}]: " in (RULES / f"{kind}.md").read_text()
