"""Which installed packages a user's adapter calls, so that reports can give their versions."""

from __future__ import annotations

import ast
import contextlib
import importlib.metadata
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

_INSTALLED = re.compile(r"/lib/python|/(site|dist)-packages/")
# An adapter may live in a file of tests.
_TOOLS = {"dsroundtrip", "dsroundtrip_reports", "dsroundtrip_strategies", "hypothesis", "pytest"}
# In a package's RECORD. A folder without an `__init__.py` is a namespace, which many packages share.
_TOP_LEVEL = re.compile(r"^(\w+)(?:/__init__\.py|\.py|\.[\w.-]*so),", re.MULTILINE)


def packages_called(adapter: ModuleType, loaded_with_it: Iterable[ModuleType]) -> list[str]:
    """Those that the user's own files import, inside functions too. An installed adapter counts as its package."""
    names = {adapter.__name__.partition(".")[0]} if _INSTALLED.search(_file(adapter)) else set()
    for module in (adapter, *loaded_with_it):
        name, file = str(vars(module).get("__name__")), _file(module)
        is_tool = name.partition(".")[0] in _TOOLS and not name.startswith("dsroundtrip.adapters.")
        if file.endswith(".py") and not is_tool and not _INSTALLED.search(file):
            names.update(_imports(Path(file)))
    names -= _TOOLS
    return sorted({one.metadata["Name"] for one in importlib.metadata.distributions() if provides(one, names)} - {None})


def _file(module: ModuleType) -> str:
    return str(vars(module).get("__file__") or "")


def _imports(file: Path) -> Iterator[str]:
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def provides(package: importlib.metadata.Distribution, modules: set[str]) -> bool:
    record = package.read_text("RECORD") or ""
    listed = set(_TOP_LEVEL.findall(record)) if any(module in record for module in modules) else set()
    if not record or ".pth," in record:  # An editable install lists none of its modules, and neither does a system's.
        listed |= {*(package.read_text("top_level.txt") or "").split(), str(package.metadata["Name"]).replace("-", "_")}
    return not modules.isdisjoint(listed)
