"""Which installed packages another one's source imports. It is the evidence on which two cells share work."""

import functools
import importlib.metadata
import re
from collections.abc import Collection, Iterable

from packaging.utils import canonicalize_name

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
