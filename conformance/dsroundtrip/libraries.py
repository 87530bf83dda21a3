"""What the host must know of each built-in library without importing it, from `adapters/*/library.toml`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsroundtrip.files import read_toml


@dataclass(frozen=True)
class Library:
    """The folder's name is that of the package and of its module."""

    folder: Path
    # Its place among the libraries, in reports.
    position: int
    # By name: `module`, optionally the fields of `registry.AdapterRef`, and `histories` if `histories.py` serves it.
    adapters: dict[str, dict[str, Any]]
    # For each route of its adapters: what a person does to take it.
    routes: dict[str, str]
    # Packages that all of its adapters use where they are installed.
    uses: list[str] = field(default_factory=list)
    # The module of each package that it uses, where the names differ.
    modules: dict[str, str] = field(default_factory=dict)
    # Packages that change how it stores, which `bump` and `sweep` therefore install on every side.
    companions: list[str] = field(default_factory=list)
    # Packages that it requires and that no cell gets, unless the user names them.
    excludes: list[str] = field(default_factory=list)
    # The stored forms that it reads, each with the fields of `sources.formats.Format`.
    formats: list[dict[str, Any]] = field(default_factory=list)
    # The suffixes of compressed text files that are unpacked with it.
    unpacks: list[str] = field(default_factory=list)
    # Packages of `uses` that matter only to code that asks for them, each with a pattern that finds such code.
    on_demand: dict[str, str] = field(default_factory=dict)
    # By a range of its old releases: the limits on other packages that those need and do not declare.
    undeclared: dict[str, list[str]] = field(default_factory=dict)
    # For a package of `uses`: the releases that import it only in code that no adapter calls. Cells that differ only
    # in that package share their work, except in a run with a `full_only` cell, which so tests the claim.
    unaffected_by: dict[str, str] = field(default_factory=dict)
    # Modules that it imports late, which a worker imports once for all its runners.
    preload: list[str] = field(default_factory=list)
    # A module of the folder that a worker imports after the library.
    setup: str | None = None
    # Variables that keep it quiet, those that keep it offline, and those that name its caches.
    variables: dict[str, str] = field(default_factory=dict)
    offline_variables: dict[str, str] = field(default_factory=dict)
    cache_variables: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.folder.name

    def module(self, name: str) -> str:
        return f"dsroundtrip.adapters.{self.name}.{name}"


_FOUND = (Library(file.parent, **read_toml(file)) for file in Path(__file__).parent.glob("adapters/*/library.toml"))
LIBRARIES = {library.name: library for library in sorted(_FOUND, key=lambda library: library.position)}
EXCLUDED = [package for library in LIBRARIES.values() for package in library.excludes]
_MODULES = {package: module for library in LIBRARIES.values() for package, module in library.modules.items()}


def module_of(package: str) -> str:
    return _MODULES.get(package, package.replace("-", "_"))
