"""What to try when an old release cannot be imported beside today's packages."""

import datetime as dt
import tomllib

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from dsroundtrip.adapters.libraries import LIBRARIES, TESTED
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import uv
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.environments.requirements import name_of

# A younger release is unlikely to have been overtaken by its dependencies.
_OLD = dt.timedelta(days=90)


class _File(msgspec.Struct, rename="kebab"):
    upload_time: dt.datetime | None = None


class _Package(msgspec.Struct):
    name: str
    wheels: list[_File] = []
    sdist: _File = msgspec.field(default_factory=_File)

    @property
    def released(self) -> dt.date | None:
        times = [file.upload_time for file in (*self.wheels, self.sdist) if file.upload_time]
        return min(times).date() if times else None


class _Pylock(msgspec.Struct):
    """The upload times in the pylock.toml that uv writes."""

    packages: list[_Package] = []


def import_advice(environment: Environment, error: str) -> str:
    """Sentences to follow the error of an adapter that cannot be loaded, or nothing. It may ask the index."""
    if not environment.resolution or "import" not in error.lower():
        return ""
    return _known_limits(environment.packages) or _release_date(environment)


def _known_limits(packages: dict[str, str]) -> str:
    for name in [name for name in LIBRARIES if name in packages]:
        unmet = [
            f"--with '{limit}'"
            for releases, limits in LIBRARIES[name].undeclared.items()
            if packages[name] in SpecifierSet(releases)
            for limit in map(Requirement, limits)
            if limit.name not in packages or packages[limit.name] not in limit.specifier
        ]
        if unmet:
            return f"{name} {packages[name]} needs older packages than it declares. Add {' '.join(unmet)}."
    return ""


def _release_date(environment: Environment) -> str:
    """Of the oldest release that the user chose; a library that we test comes before any other package."""
    chosen = [name_of(item) for item in environment.requirements if item.specifier]
    names = [name for name in chosen if name in TESTED] or chosen
    pins = [f"{name}=={environment.packages[name]}" for name in names if name in environment.packages]
    command = ["pip", "compile", "-", "--no-deps", "--format", "pylock.toml", "--python", str(environment.interpreter)]
    try:
        lock = msgspec.convert(tomllib.loads(uv.run(command, "no upload times", "\n".join(pins))), _Pylock)
    except DsroundtripError:
        return ""
    released = [(package.released, package.name) for package in lock.packages if package.released]
    resolved = dt.date.fromisoformat(environment.spec.as_of) if environment.spec.as_of else dt.date.today()
    if not released or resolved - min(released)[0] < _OLD:
        return ""
    date, name = min(released)
    return (
        f"{name} {environment.packages[name]} was released on {date}, and may not work with newer packages. "
        f"To take the packages of that day, add --as-of {date}."
    )
