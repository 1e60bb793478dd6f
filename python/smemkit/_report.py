"""What `simulate` returns."""

import html
from typing import Any


class Record(dict[str, Any]):
    """An object of the checker's JSON report. Its fields are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Report:
    """The checker's report on one launch. `str` gives its text, and a notebook shows its page.

    The records have the fields of `smemkit check --json`, as keys and as attributes.
    """

    def __init__(self, fields: Record, text: str, page: str, output: str) -> None:
        self.verdict: str = fields.verdict
        """One of `clean`, `errors` and `incomplete`."""
        self.findings: list[Record] = fields.findings
        """The errors and the warnings."""
        self.launches: list[Record] = fields.launches
        """The launch, with its counts of memory accesses."""
        self.incomplete: list[Record] = fields.incomplete
        """What was not checked, and why."""
        self.html = page
        """The HTML report: one page that needs nothing else."""
        self.output = output
        """What the kernel printed."""
        self._text = text

    def assert_clean(self, strict: bool = False) -> None:
        """Raises `AssertionError` on errors or an incomplete check, or if `strict` on warnings."""
        __tracebackhide__ = True
        if self.verdict != "clean" or (strict and self.findings):
            raise AssertionError(f"the kernel is not clean:\n{self._text}")

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        kinds = ", ".join(finding.kind for finding in self.findings)
        return f"<smemkit.Report: {self.verdict}{f' ({kinds})' if kinds else ''}>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        page = html.escape(self.html)
        return (
            f'<iframe title="smemkit report" sandbox="allow-scripts" srcdoc="{page}"'
            ' style="width: 100%; height: 40em; border: 0; resize: vertical"></iframe>'
        )
