"""A matrix file, and the same settings under `[tool.dsroundtrip]` in a project's pyproject.toml."""

import datetime as dt
import functools
import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from dsroundtrip.commands.intended import checked_intended
from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.core.errors import DsroundtripError, unknown
from dsroundtrip.core.files import DATA, check_format, check_table, read_toml, texts
from dsroundtrip.core.model import EDITION
from dsroundtrip.expectations.catalogue import entries
from dsroundtrip.runtime.environments import requirements
from dsroundtrip.runtime.environments.building import CellSpec
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip_reports.kinds import KINDS, SEVERITIES

FORMAT = 1
DEFAULT_FILE = DATA / "matrix.toml"

# The TOML types that each key may have.
_Types = dict[str, type | tuple[type, ...]]
_SHARED: _Types = {"with": (list, str), "python": str, "as_of": (str, dt.date)}
_KEYS: _Types = {
    **dict.fromkeys(("adapters", "samples", "allow", "routes", "ignore"), (list, str)),
    "tolerance": (dict, float),
    "format": int,
    "cells": list,
    "baseline": str,
    "published": str,
    "deadline": (int, float),
    **_SHARED,
}
_CELL_KEYS: _Types = {"name": str, "quick": bool, "full_only": bool, "edition": int, "replaces": str, **_SHARED}


@dataclass(frozen=True)
class AddedCell:
    """A cell that joined its matrix in a later edition than the first, so an older baseline has none of its results."""

    name: str
    edition: int
    # The cell that ran in its place before then.
    replaces: str | None


@dataclass(frozen=True)
class Settings:
    # Relative paths start from its folder.
    file: Path | None = None
    adapters: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    cells: tuple[CellSpec, ...] = ()
    added_cells: tuple[AddedCell, ...] = ()
    # What `check` builds, where `with` stands alone, with no cells to share it.
    own_cell: CellSpec | None = None
    # For the cells that a command builds from its arguments.
    python: str | None = None
    as_of: str | None = None
    baseline: Path | None = None
    published: Path | None = None
    allow: frozenset[str] = field(default_factory=frozenset)
    routes: tuple[str, ...] = ()
    deadline: float | None = None
    # For `verify`.
    intended: Intended = field(default_factory=Intended)

    @property
    def root(self) -> Path:
        return self.file.parent.resolve() if self.file else Path.cwd()


@functools.cache
def default_matrix() -> Settings:
    return load_matrix(DEFAULT_FILE)


@functools.cache
def tested_versions() -> dict[str, list[Version]]:
    """The releases that the default matrix pins, oldest first."""
    pins = (Requirement(text) for cell in default_matrix().cells for text in cell.requirements)
    found = sorted({(wanted.name, Version(pin.version)) for wanted in pins for pin in wanted.specifier})
    return {name: [version for _, version in own] for name, own in itertools.groupby(found, lambda pair: pair[0])}


def load_matrix(path: Path) -> Settings:
    settings = _project(path) if path.name == "pyproject.toml" else _parse(read_toml(path), path, str(path))
    if settings is None or not settings.cells:
        raise DsroundtripError(f'{path} has no cells. Add one as [[cells]], with a line such as with = ["NAME==1.2"].')
    return settings


def project_settings() -> Settings:
    """From the nearest pyproject.toml, here or above."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "pyproject.toml").is_file():
            return _project(folder / "pyproject.toml") or Settings()
    return Settings()


def _project(path: Path) -> Settings | None:
    tools = read_toml(path).get("tool")
    if not isinstance(tools, dict) or "dsroundtrip" not in tools:
        return None
    return _parse(tools["dsroundtrip"], path, f"{path}, [tool.dsroundtrip]")


def _parse(table: Any, path: Path, where: str) -> Settings:
    try:
        return _settings(table, path, where)
    except DsroundtripError as error:  # It may quote a requirement.
        raise DsroundtripError(redact(str(error))) from None


def _settings(table: Any, path: Path, where: str) -> Settings:
    if isinstance(table, dict):
        check_format(table, FORMAT, where)
    check_table(table, _KEYS, where)
    cells = [
        _cell(cell, table, path, f"{where}, cell {number}") for number, cell in enumerate(table.get("cells", ()), 1)
    ]
    names = [cell.name for cell in cells]
    for name in names:
        if names.count(name) > 1:
            raise DsroundtripError(f"{where}: two cells are named {name!r}")
    added = [
        AddedCell(name, cell.get("edition", 1), cell.get("replaces"))
        for name, cell in zip(names, table.get("cells", ()), strict=True)
        if cell.keys() & {"edition", "replaces"}
    ]
    for cell in added:
        if not 1 < cell.edition <= EDITION:
            raise DsroundtripError(f"{where}, cell {cell.name}: `edition` must be from 2 to {EDITION}")
        if cell.replaces is not None and cell.replaces not in names:
            raise unknown("cell", cell.replaces, names, f"{where}, `replaces` of {cell.name}: ")
    if not table.get("deadline", 1) > 0:
        raise DsroundtripError(f"{where}: `deadline` must be more than 0 seconds")
    return Settings(
        file=path,
        adapters=texts(table, "adapters", where),
        samples=texts(table, "samples", where),
        cells=tuple(cells),
        added_cells=tuple(added),
        own_cell=_cell({"with": []}, table, path, where) if "with" in table and not cells else None,
        python=_python(table.get("python"), where),
        as_of=checked_date(table.get("as_of"), f"{where}: `as_of`"),
        baseline=path.parent / table["baseline"] if table.get("baseline") else None,
        published=path.parent / table["published"] if table.get("published") else None,
        allow=checked_allow(texts(table, "allow", where), f"{where}: "),
        routes=texts(table, "routes", where),
        deadline=table.get("deadline"),
        intended=checked_intended(texts(table, "ignore", where), table.get("tolerance", {}), f"{where}: "),
    )


def checked_allow(names: tuple[str, ...], where: str = "") -> frozenset[str]:
    for name in names:
        if name not in (*KINDS, *SEVERITIES) and name not in entries():
            error = unknown("kind, severity or regression", name, [*SEVERITIES, *KINDS, *entries()], where)
            raise DsroundtripError(
                f"{error} The severities are {', '.join(SEVERITIES)}; the kinds are {', '.join(KINDS)}."
            )
    return frozenset(names)


def _cell(cell: Any, shared: dict[str, Any], path: Path, where: str) -> CellSpec:
    check_table(cell, _CELL_KEYS, where, required=("with",))
    own = texts(cell, "with", where)
    pins = []
    for text in (*own, *texts(shared, "with", where)):
        try:
            is_local = requirements.is_local(text)
            pins.append(
                str((path.parent / Path(text).expanduser()).resolve()) if is_local else str(requirements.parse(text))
            )
        except DsroundtripError as error:
            raise DsroundtripError(f"{where}: {error}") from None
    name = cell.get("name", cell_name(own or texts(shared, "with", where)))
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}", name):
        raise DsroundtripError(f"{where}: the name {name!r} must be up to 100 letters, digits and . _ + -")
    python = _python(cell.get("python", shared.get("python")), where)
    as_of = checked_date(cell.get("as_of", shared.get("as_of")), f"{where}: `as_of`")
    return CellSpec(name, tuple(pins), python, as_of, None, cell.get("full_only", False), cell.get("quick", False))


def _python(python: str | None, where: str) -> str | None:
    if python is not None and not re.fullmatch(r"3\.\d+", python):
        raise DsroundtripError(f'{where}: `python` must be a version such as "3.11", not {python!r}')
    return python


def checked_date(as_of: str | dt.date | None, what: str) -> str | None:
    """None is no date: the newest releases."""
    try:
        return None if as_of in (None, "today") else dt.date.fromisoformat(str(as_of)).isoformat()
    except ValueError:
        raise DsroundtripError(f'{what} must be a date such as 2026-12-24, or "today", not {as_of!r}') from None


def cell_name(pins: tuple[str, ...]) -> str:
    words = [Path(pin).resolve().name.removesuffix(".whl") if requirements.is_local(pin) else pin for pin in pins]
    return re.sub(r"[^A-Za-z0-9._+]+", "-", redact(" ".join(words))).strip("-._+")[:100] or "numpy"
