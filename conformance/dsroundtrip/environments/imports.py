"""What the packages of a cell hold and import. That decides whether two cells share work."""

import functools
import importlib.metadata
import re
from collections.abc import Collection, Iterable

from dsroundtrip.cell.calling import provides
from dsroundtrip.environments.building import Environment

_IMPORT = re.compile(rb"""(?:\bimport|\bfrom|import_module\(|find_spec\()[ "']+(\w+)""")


def imports_none(environment: Environment, importers: Collection[str], packages: Iterable[str]) -> bool:
    """False also where a package lists no source to tell by."""
    present = [package for package in packages if package in environment.packages]
    if not present:
        return True
    modules = {file.parts[0].partition(".")[0] for package in present for file in _files(environment, package)}
    is_listed = all(_files(environment, name) for name in (*importers, *present))
    return is_listed and not any(modules & _imported(environment, name) for name in importers)


def packages_of(environment: Environment, modules: set[str]) -> list[str]:
    return sorted(name for name, one in environment.distributions.items() if provides(one, modules))


def _files(environment: Environment, package: str) -> list[importlib.metadata.PackagePath]:
    found = environment.distributions.get(package)
    return [file for file in (found and found.files) or () if file.suffix in (".py", ".so") and file.parts[0] != ".."]


@functools.cache
def _imported(environment: Environment, package: str) -> set[str]:
    sources = (file for file in _files(environment, package) if file.suffix == ".py" and "tests" not in file.parts)
    return {name.decode() for file in sources for name in _IMPORT.findall(file.read_binary())}
