"""Warnings that name the caller's line."""

import sys
import traceback
import warnings


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    modules = (
        frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    level = next(
        (n for n, package in enumerate(modules, 1) if package not in (__package__, "smemkit")), 1
    )
    warnings.warn(message, stacklevel=level)
