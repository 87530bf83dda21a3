"""What source code imports. That decides whether two cells share work, and what a user's adapter needs installed."""

import ast
import contextlib
import functools
import importlib.metadata
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from dsroundtrip.cell.calling import provides
from dsroundtrip.environments.building import Environment

_IMPORT = re.compile(rb"""(?:\bimport|\bfrom|import_module\(|find_spec\()[ "']+(\w+)""")
_PREPARES = re.compile(
    rb"environ(\[.*\] *=[^=]|\.(setdefault|update|pop)| *\|=)|putenv|load_dotenv|sys\.path(\.insert|\[| *=[^=])"
)
_OURS = ("dsroundtrip", "dsroundtrip_reports", "dsroundtrip_strategies")


def imports_none(environment: Environment, importers: Collection[str], packages: Iterable[str]) -> bool:
    """False also where a package lists no source to tell by."""
    present = [package for package in packages if package in environment.packages]
    if not present:
        return True
    modules = {file.parts[0].partition(".")[0] for package in present for file in _files(environment, package)}
    is_listed = all(_files(environment, name) for name in (*importers, *present))
    return is_listed and not any(modules & _imported(environment, name) for name in importers)


@functools.cache
def _distributions(environment: Environment) -> dict[str, importlib.metadata.Distribution]:
    folders = map(str, environment.interpreter.parents[1].glob("lib/python*/site-packages"))
    return {canonicalize_name(one.name): one for one in importlib.metadata.distributions(path=list(folders))}


def _files(environment: Environment, package: str) -> list[importlib.metadata.PackagePath]:
    found = _distributions(environment).get(package)
    return [file for file in (found and found.files) or () if file.suffix in (".py", ".so") and file.parts[0] != ".."]


@functools.cache
def _imported(environment: Environment, package: str) -> set[str]:
    sources = (file for file in _files(environment, package) if file.suffix == ".py" and "tests" not in file.parts)
    return {name.decode() for file in sources for name in _IMPORT.findall(file.read_binary())}


def imported_by(source: dict[str, Any]) -> set[str]:
    """The modules from outside their project that a user's module imports, itself or through their other files."""
    return {name.partition(".")[0] for name in _followed(source)[0] if not _own_files(name, source["paths"])}


def libraries_named(source: dict[str, Any]) -> set[str]:
    """The first part of each name that a user's code imports or, for a built-in adapter, its library's folder."""
    return {name.removeprefix("dsroundtrip.adapters.").partition(".")[0] for name in _followed(source)[0]}


def importable_first(source: dict[str, Any], modules: Sequence[str]) -> list[str]:
    """Those that are the same when they are imported before a user's module as when that imports them.

    That rules out their project's own copy of a library, and all where their code sets a variable or a search path.
    """
    others = [name for name in modules if not _own_files(name, source["paths"])]
    return [] if others and any(_PREPARES.search(file.read_bytes()) for file in _followed(source)[1]) else others


def _followed(source: dict[str, Any]) -> tuple[set[str], set[Path]]:
    """The names that a user's module imports, and the files of their project that it reaches."""
    names, seen = {source["module"]}, set()
    pending = [Path(source["file"])] if "file" in source else _own_files(source["module"], source["paths"])
    while pending:
        if (file := pending.pop()) in seen:
            continue
        seen.add(file)
        for module, level in _imports_in(file.read_bytes()):
            names.update(() if level else [module])
            if level or module.partition(".")[0] not in _OURS:
                pending += _own_files(module, file.parents[level - 1 : level] if level else source["paths"])
    return names, seen


@functools.lru_cache(maxsize=4096)
def _imports_in(code: bytes) -> list[tuple[str, int]]:
    """Each module, with the number of dots before it."""
    found = []
    with contextlib.suppress(SyntaxError, ValueError):  # The cell meets the error again, and reports it.
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                start, level = getattr(node, "module", None), getattr(node, "level", 0)
                found += [(f"{start}.{alias.name}" if start else alias.name, level) for alias in node.names]
    return found


def imported_packages(environment: Environment, source: dict[str, Any]) -> list[str]:
    """The packages of those modules, for a command that loads no adapter in a runner."""
    modules = imported_by(source) - {"dsroundtrip"}
    found = _distributions(environment).items()
    return sorted(name for name, one in found if name in environment.packages and provides(one, modules))


def _own_files(module: str, folders: Iterable[str | Path]) -> list[Path]:
    parts = module.split(".")
    stems = (Path(folder, *parts[:end]) for folder in folders for end in range(1, len(parts) + 1))
    return [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
