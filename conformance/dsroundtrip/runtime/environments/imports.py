"""What the packages of a cell hold and import. That decides whether two cells share work."""

import functools
import importlib.metadata
import re
import sys
from collections.abc import Collection, Iterable

from dsroundtrip.runtime.environments.building import Environment

_IMPORT = re.compile(rb"""(?:\bimport|\bfrom|import_module\(|find_spec\()[ "']+(\w+)""")
# After a module's name in a package's RECORD. A folder without an `__init__.py` is a namespace, which many share.
_TOP_LEVEL = r"(?:/__init__\.py|\.py|\.[\w.-]*so),"


def imports_none(environment: Environment, importers: Collection[str], packages: Iterable[str]) -> bool:
    """False also where a package lists no source to tell by."""
    present = [package for package in packages if package in environment.packages]
    if not present:
        return True
    modules = {file.parts[0].partition(".")[0] for package in present for file in _files(environment, package)}
    is_listed = all(_files(environment, name) for name in (*importers, *present))
    return is_listed and not any(modules & _imported(environment, name) for name in importers)


@functools.lru_cache(maxsize=64)
def packages_of(environment: Environment, modules: frozenset[str]) -> list[str]:
    """The packages that hold these modules."""
    outside = modules - sys.stdlib_module_names
    return sorted(name for name, one in environment.distributions.items() if outside and _provides(one, outside))


def _provides(package: importlib.metadata.Distribution, modules: frozenset[str]) -> bool:
    record = package.read_text("RECORD") or ""
    listed = {module for module in modules if re.search(f"\n{re.escape(module)}{_TOP_LEVEL}", f"\n{record}")}
    if not record or ".pth," in record:  # An editable install lists none of its modules, and neither does a system's.
        listed |= {*(package.read_text("top_level.txt") or "").split(), package.name.replace("-", "_")}
    return not modules.isdisjoint(listed)


def _files(environment: Environment, package: str) -> list[importlib.metadata.PackagePath]:
    found = environment.distributions.get(package)
    return [file for file in (found and found.files) or () if file.suffix in (".py", ".so") and file.parts[0] != ".."]


@functools.cache
def _imported(environment: Environment, package: str) -> set[str]:
    sources = (file for file in _files(environment, package) if file.suffix == ".py" and "tests" not in file.parts)
    return {name.decode() for file in sources for name in _IMPORT.findall(file.read_binary())}
