"""Changes to a framework, which are made only where it still looks as its adapter expects."""

import functools
import importlib.metadata
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import checker

Function = Callable[..., Any]


@dataclass(frozen=True)
class Framework:
    name: str  # "PyTorch"
    distribution: str  # "torch"
    tested: tuple[str, ...]  # the versions that the adapter was tested with

    def changed(self, what: str) -> None:
        """Makes the verdict `incomplete`, since the adapter cannot do its work."""
        try:
            version = importlib.metadata.version(self.distribution)
        except importlib.metadata.PackageNotFoundError:
            version = "as installed"
        advice = "update smemkit"
        if self.tested:
            advice = (
                f"install {self.name} {' or '.join(self.tested)}, which smemkit was tested with, "
                "or update smemkit"
            )
        checker.incomplete(f"the checker cannot adapt {self.name} {version}: {what}", advice)

    def has(self, owner: object, name: str, parameters: tuple[str, ...] = ()) -> bool:
        """Whether `owner` has that attribute, whose parameters start with those. Reports if not."""
        title = f"`{getattr(owner, '__name__', type(owner).__name__)}.{name}`"
        if not hasattr(owner, name):
            self.changed(f"{title} is gone")
            return False
        if parameters:
            found = tuple(inspect.signature(getattr(owner, name)).parameters)
            if found[: len(parameters)] != parameters:
                self.changed(f"{title} takes ({', '.join(found)}), not ({', '.join(parameters)})")
                return False
        return True

    def set(self, owner: object, name: str, value: object) -> None:
        """Sets an attribute that must exist already."""
        if self.has(owner, name):
            setattr(owner, name, value)

    def wraps(
        self, owner: object, name: str, parameters: tuple[str, ...] = ()
    ) -> Callable[[Function], None]:
        """Decorates a replacement for a function or a method. It gets the original first."""

        def install(replacement: Function) -> None:
            if not self.has(owner, name, parameters):
                return
            original = getattr(owner, name)

            @functools.wraps(original)
            def patched(*arguments: Any, **options: Any) -> Any:
                try:
                    return replacement(original, *arguments, **options)
                except AttributeError as error:
                    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
                    if frame.f_globals.get("__package__") == __package__:  # the adapter's own
                        self.changed(f"in `{name}`, {error}")
                    raise

            is_static = isinstance(inspect.getattr_static(owner, name, None), staticmethod)
            setattr(owner, name, staticmethod(patched) if is_static else patched)

        return install
