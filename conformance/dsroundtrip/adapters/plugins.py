"""Finds the folders that other packages add through an entry point. It imports none of them."""

import importlib.metadata
import importlib.util
from dataclasses import dataclass
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError

GROUP = "dsroundtrip.libraries"


@dataclass(frozen=True)
class Plugin:
    # The package that has the entry point `library = "module"`, and the folder of that module.
    package: str
    library: str
    module: str
    folder: Path

    def error(self, problem: object) -> DsroundtripError:
        return _error(self.package, problem)


def _error(package: str, problem: object) -> DsroundtripError:
    return DsroundtripError(
        f"the plug-in {package} cannot be used: {str(problem).rstrip('.')}. Fix it or uninstall it."
    )


def installed_plugins() -> list[Plugin]:
    found = map(_located, importlib.metadata.entry_points(group=GROUP))
    return sorted(found, key=lambda plugin: (plugin.package, plugin.library))


def _located(point: importlib.metadata.EntryPoint) -> Plugin:
    package = point.dist.name if point.dist else point.value
    # Cells get the whole folder. The library's own would hide the version that the cell pins.
    if not (point.name.isidentifier() and point.value.isidentifier()) or point.value in (point.name, "dsroundtrip"):
        raise _error(
            package,
            f'its entry point is {point.name} = "{point.value}". It must be the library\'s module and a top-level '
            'package apart from that, as in mylib = "dsroundtrip_mylib"',
        )
    spec = importlib.util.find_spec(point.value)
    for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
        if (folder / "library.toml").is_file():
            return Plugin(package, point.name, point.value, folder.absolute())
    raise _error(package, f"its entry point names {point.value}, which is not a package with a library.toml")
