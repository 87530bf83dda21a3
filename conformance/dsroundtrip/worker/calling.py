"""Which modules a user's adapter calls, so that reports can give their packages' versions."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

_INSTALLED = re.compile(r"/lib/python|/(site|dist)-packages/")
# An adapter may live in a file of tests.
_TOOLS = {"dsroundtrip", "dsroundtrip_reports", "dsroundtrip_strategies", "hypothesis", "pytest"}


def modules_called(adapter: ModuleType, loaded_with_it: Iterable[ModuleType]) -> list[str]:
    """Those that the user's own files import, inside functions too. An installed adapter counts itself."""
    names = {adapter.__name__.partition(".")[0]} if _INSTALLED.search(_file(adapter)) else set()
    for module in (adapter, *loaded_with_it):
        name, file = str(vars(module).get("__name__")), _file(module)
        is_tool = name.partition(".")[0] in _TOOLS and not name.startswith("dsroundtrip.adapters.")
        if file.endswith(".py") and not is_tool and not _INSTALLED.search(file):
            with contextlib.suppress(OSError):
                names.update(one.partition(".")[0] for one, level in imports_in(Path(file).read_bytes()) if not level)
    return sorted(names - _TOOLS)


def _file(module: ModuleType) -> str:
    return str(vars(module).get("__file__") or "")


@functools.lru_cache(maxsize=4096)
def imports_in(code: bytes) -> list[tuple[str, int]]:
    """Each name that it imports, with the number of dots before it."""
    found = []
    with contextlib.suppress(SyntaxError, ValueError):  # Whoever imports it meets the error again, and reports it.
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                start, level = getattr(node, "module", None), getattr(node, "level", 0)
                found += [(f"{start}.{alias.name}" if start else alias.name, level) for alias in node.names]
    return found
