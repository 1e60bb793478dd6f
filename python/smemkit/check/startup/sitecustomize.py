"""Python runs this first in each process under `smemkit check`, which puts it on PYTHONPATH.

It loads the adapters from the folder above, as `_smemkit_check`, since smemkit need not be
installed in this Python. Then it runs the `sitecustomize` that it has hidden, if there is one.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys


def _load(spec: importlib.machinery.ModuleSpec | None) -> None:
    if spec is not None and spec.loader is not None:
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


_here = os.path.dirname(os.path.realpath(__file__))
_package = os.path.join(os.path.dirname(_here), "__init__.py")
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != _here]
if "_smemkit_check" not in sys.modules:  # a check may run within another
    _load(importlib.util.spec_from_file_location("_smemkit_check", _package))
    sys.modules["_smemkit_check"].watch_imports()
_load(importlib.machinery.PathFinder.find_spec("sitecustomize"))
