"""What a project pins: from a requirements file, a lock file or a virtual environment. Nothing is run to find out."""

import contextlib
import importlib.metadata
import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from dsroundtrip.environments.building import CellSpec
from dsroundtrip.environments.credentials import redact
from dsroundtrip.environments.requirements import is_exact, is_local, name_of
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import read_text, read_toml

_SUFFIXES = (".txt", ".in", ".lock", ".toml")
_PLACES = {"-i": "--index-url", "-f": "--find-links"} | {
    name: name for name in ("--index-url", "--extra-index-url", "--find-links")
}
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[= ]*(.*)")


@dataclass
class Pins:
    path: Path
    # By package: its requirement, or several that their markers tell apart.
    lines: dict[str, list[Requirement]] = field(default_factory=dict)
    # Limits on packages that the project need not have.
    limits: list[Requirement] = field(default_factory=list)
    # The packages that come from a URL, a wheel or a source tree.
    sources: dict[str, str] = field(default_factory=dict)
    # Options that name indexes.
    places: list[str] = field(default_factory=list)
    # Of an environment.
    interpreter: Path | None = None

    def add(self, wanted: Requirement, source: str | None = None) -> None:
        wanted.extras = set()
        self.lines.setdefault(name_of(wanted), []).append(wanted)
        if (source or wanted.url) and _applies(wanted):
            self.sources[name_of(wanted)] = source or f"{wanted.name} @ {wanted.url}"

    def constraints(self, without: Collection[str]) -> tuple[str, ...]:
        every = [*(one for own in self.lines.values() for one in own), *self.limits]
        return (
            *self.places,
            *(str(one) for one in every if (one.specifier or one.url) and name_of(one) not in without),
        )

    def with_sources(self, cell: CellSpec, without: Collection[str]) -> CellSpec:
        own = tuple(name if name in without else self.sources.get(name, name) for name in cell.requirements)
        return replace(cell, requirements=own)

    def versions(self) -> dict[str, str | None]:
        """None for a package that is not pinned to one release."""
        found: dict[str, str | None] = {}
        for wanted in (one for own in self.lines.values() for one in own if _applies(one)):
            given = [one for one in (wanted, *self.limits) if name_of(one) == name_of(wanted) and is_exact(one)]
            exact = (part.version for one in given for part in one.specifier if part.operator.startswith("=="))
            found[name_of(wanted)] = next(exact, found.get(name_of(wanted)))
        return found


def _applies(wanted: Requirement) -> bool:
    return wanted.marker is None or wanted.marker.evaluate()


def locate(text: str) -> Path | None:
    """The file or environment that `text` names, or None where it names one package."""
    path = Path(os.path.expanduser(text))
    if "://" in text or text.endswith((".whl", ".tar.gz", ".tgz", ".zip")) or len(text) > 1000:
        return None
    if os.path.isfile(path) and re.fullmatch(r"python[\d.]*", path.name):
        path = path.absolute().parents[1]
    if any(os.path.exists(path / name) for name in ("pyvenv.cfg", "conda-meta")):
        return path
    is_file = os.path.exists(path) and not os.path.isdir(path)  # Also a pipe, as from <(git show ...).
    if not is_file and text.endswith(_SUFFIXES):
        raise DsroundtripError(f"there is no file {text}")
    return path if is_file else None


def read(path: Path) -> Pins:
    if path.is_dir():
        folders = list(map(str, path.glob("lib/python*/site-packages")))
        return _installed(path, folders, (path / "bin" / "python").absolute())
    pins = Pins(path)
    try:
        if path.suffix in (".lock", ".toml") and not _is_requirements(path):
            _add_locked(pins, read_toml(path))
        else:
            _add_requirements(pins, path, (), is_limit=False)
    except (InvalidRequirement, KeyError, TypeError, AttributeError) as error:
        raise DsroundtripError(
            redact(f"{path} is not a uv.lock or a pylock.toml that can be read: {error!r}")
        ) from None
    return pins


def current() -> Pins:
    return _installed(Path(sys.prefix), sys.path, Path(sys.executable))


def _installed(path: Path, folders: list[str], interpreter: Path) -> Pins:
    pins = Pins(path, interpreter=interpreter)
    for one in importlib.metadata.distributions(path=folders):
        if (name := one.metadata["Name"]) and canonicalize_name(name) not in pins.lines:
            with contextlib.suppress(InvalidRequirement):  # What an interrupted install left behind.
                pins.add(Requirement(f"{name}==={one.version}"))
    return pins


def _is_requirements(path: Path) -> bool:
    """Some tools call a requirements file requirements.lock."""
    return path.suffix == ".lock" and path.name.startswith("requirements")


def _add_locked(pins: Pins, table: dict[str, Any]) -> None:
    packages = table.get("packages", table.get("package"))
    if not isinstance(packages, list):
        raise DsroundtripError(f"{pins.path} locks no packages. Give a requirements file, a uv.lock or a pylock.toml.")
    for package in packages:
        markers = package.get("resolution-markers") or ([package["marker"]] if "marker" in package else [])
        # No extra or group is chosen, so a package of any of them counts.
        markers = [] if any(re.search(r"\b(extras?|dependency_groups)\b", marker) for marker in markers) else markers
        marker = f" ; ({') or ('.join(markers)})" if markers else ""
        source, name = package.get("source", {}), package["name"]
        url, local = _origin(package)
        if url:
            pins.add(Requirement(f"{name} @ {url}{marker}"))
        elif local:
            pins.add(Requirement(name + marker), str((pins.path.parent / local).resolve()))
        elif "version" in package and "virtual" not in source:
            pins.add(Requirement(f"{name}=={package['version']}{marker}"))


def _origin(package: dict[str, Any]) -> tuple[str | None, str | None]:
    """The URL or path of a package that comes from no index. `source` is uv's table, and the others are pylock's."""
    source, archive, vcs = (package.get(name, {}) for name in ("source", "archive", "vcs"))
    url = source.get("url") if "type" not in source else None
    if "git" in source:
        address, _, commit = source["git"].partition("#")
        url = f"git+{address.partition('?')[0]}@{commit}"
    elif "url" in vcs:
        url = f"{vcs['type']}+{vcs['url']}@{vcs['commit-id']}"
    paths = (
        *map(source.get, ("path", "directory", "editable")),
        archive.get("path"),
        package.get("directory", {}).get("path"),
    )
    return url or archive.get("url"), next(filter(None, paths), None)


def _add_requirements(pins: Pins, path: Path, within: tuple[Path, ...], is_limit: bool) -> None:
    if path.resolve() in within:
        raise DsroundtripError(f"{path} includes itself")
    for number, line in _logical_lines(read_text(path).splitlines()):
        option, value = found.groups() if (found := _OPTION.fullmatch(line)) else ("", line)
        if option in ("-r", "--requirement", "-c", "--constraint"):
            _add_requirements(pins, path.parent / value, (*within, path.resolve()), is_limit or "c" in option[:3])
        elif option in _PLACES:
            is_beside = "://" not in value and (path.parent / value).exists()
            pins.places.append(f"{_PLACES[option]} {(path.parent / value).resolve().as_uri() if is_beside else value}")
        elif option in ("", "-e", "--editable"):
            try:
                _add_requirement(pins, re.sub(r"\s+--[a-z-]+[= ]\S+", "", value), path.parent, is_limit)
            except (InvalidRequirement, InvalidWheelFilename):
                raise DsroundtripError(redact(f"{path}, line {number}: {line[:200]!r} is not a requirement")) from None


def _add_requirement(pins: Pins, text: str, folder: Path, is_limit: bool) -> None:
    egg = re.search(r"[#&]egg=([\w.-]+)", text)
    is_url = bool(re.match(r"[a-z+]+://", text))
    wheel = (
        parse_wheel_filename(text.rpartition("/")[2])[0]
        if (is_url or is_local(text)) and text.endswith(".whl")
        else None
    )
    name = egg[1] if egg else wheel
    if is_url and name:
        pins.add(Requirement(f"{name} @ {text}"))
    elif is_local(text):
        # pip starts a path from the working directory. A source tree goes by its folder's name.
        local = (Path(text) if Path(text).exists() else folder / text).resolve()
        if re.fullmatch(r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", name := name or local.name):
            pins.add(Requirement(name), str(local))
    elif is_limit:
        pins.limits.append(Requirement(text))
    elif not is_url:
        pins.add(Requirement(text))


def _logical_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line, without comments, and joined where a line ends in a backslash."""
    start, held = 0, ""
    for number, line in enumerate([*lines, ""], 1):
        start, line = start if held else number, re.sub(r"(^|\s)#.*", "", line).strip()
        held += " " + line.removesuffix("\\")
        if not line.endswith("\\"):
            yield from [(start, held.strip())] if held.strip() else []
            held = ""
