"""How the host names a module that only a worker imports."""

from __future__ import annotations

from typing import TypedDict


class _Module(TypedDict):
    module: str
    # What its project needs on `sys.path`.
    paths: list[str]


class ModuleSource(_Module, total=False):
    """How a worker finds a module, and the adapter or the samples in it."""

    file: str
    object: str | None
    # An adapter that was given as an object, in base64.
    pickle: str
    # The module with a built-in adapter's histories.
    histories: str
