"""Reading a requirements file. Each line is used, known to change no version, or refused."""

import configparser
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from packaging.markers import InvalidMarker, Marker, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import read_text, read_toml
from dsroundtrip.runtime.environments import pythons
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip.runtime.environments.pins import Pins, Unnamed

_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
_PLACES = ("--index-url", "--extra-index-url", "--find-links")
_FLAGS = ("--no-index", "--pre")
# These say how a release is fetched or built, and not which.
_HARMLESS = (
    *("--hash", "--require-hashes", "--trusted-host", "--use-feature", "--config-settings", "--global-option"),
    *("--no-binary", "--only-binary", "--prefer-binary"),
)
_OPTION = re.compile(r"""(--[a-z-]+|-[a-z])[= ]*(["']?)(.*)\2""")
_ARCHIVES = (".whl", ".zip", ".tgz", ".tar.gz", ".tar.bz2")
_NAMED = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?\s*@\s*(.+)")
_URL = re.compile(r"[a-z][a-z0-9+]*://|\$\{")
# A name with a version, as in #egg=NAME-1.0, is not taken for a name.
_EGG = re.compile(r"[#&]egg=([A-Za-z0-9](?:\w|[.-](?!\d))*)(?=$|[&\[=])")


def add_requirements(pins: Pins, path: Path, text: str, within: tuple[Path, ...] = (), is_limit: bool = False) -> None:
    if path.resolve() in within:
        raise DsroundtripError(f"{path} includes itself")
    for number, line in _logical_lines(text.splitlines()):
        where, hashes = f"{path}, line {number}", re.findall(r"--hash[= ]+(\S+)", line)
        for part in re.split(r"\s+(?=--[a-z])", line):
            option, value = (_SHORT.get(it[1], it[1]), it[3]) if (it := _OPTION.fullmatch(part)) else ("", part)
            if option in ("--requirement", "--constraint"):
                file, limits = path.parent / value, is_limit or option == "--constraint"
                add_requirements(pins, file, _included(file, value, where), (*within, path.resolve()), limits)
            elif option in _PLACES:
                is_beside = "://" not in value and os.path.exists(path.parent / value)
                pins.places.append(f"{option} {(path.parent / value).resolve().as_uri() if is_beside else value}")
            elif option in _FLAGS:
                pins.places.append(option)
            elif option in ("", "--editable"):
                try:
                    found = _requirement(value, path.parent, bool(option))
                    if isinstance(found, Requirement):
                        pins.add(found, hashes, is_limit)
                    elif pythons.holds(found[1], pins.python):
                        pins.unnamed.append(Unnamed(where, found[0], is_limit))
                except (InvalidRequirement, InvalidMarker, InvalidWheelFilename, UndefinedEnvironmentName, KeyError):
                    raise DsroundtripError(f"{where}: {redact(line)[:200]!r} is not a requirement") from None
            elif option not in _HARMLESS:
                raise DsroundtripError(f"{where}: dsroundtrip does not know what {option} does. Remove it in a copy.")


def _included(file: Path, given: str, where: str) -> str:
    if "://" in given:
        raise DsroundtripError(f"{where}: {redact(given)} is not read. Download it, and name the copy.")
    return read_text(file)


def _requirement(text: str, folder: Path, is_editable: bool) -> Requirement | tuple[str, Marker | None]:
    """Or, where nothing tells the package's name, its URL and marker."""
    # A URL may hold a semicolon, so its marker is set off by a space.
    given, *marker = re.split(r"\s+;|;\s" if "://" in text else ";", text, maxsplit=1)
    named = None if _URL.match(given) else _NAMED.fullmatch(given)
    place = (named[2] if named else given).strip()
    if _URL.match(place):
        url, name = place, _name_in(place)
    elif is_editable or place.startswith((".", "~", "file:")) or place.endswith(_ARCHIVES) or _is_path(place):
        path = _located(re.sub(r"^file:|#.*|\[[^]/]*\]$", "", place), folder)
        url, name = path.as_uri(), _declared_name(path) or _name_in(place) or _name_in(path.as_uri())
    elif named:
        raise InvalidRequirement(text)
    else:
        return Requirement(text)
    if name := named[1] if named else name:
        return Requirement(" ; ".join([f"{name} @ {url}", *marker]))
    return url, Marker(marker[0]) if marker else None


def _is_path(text: str) -> bool:
    return "/" in text and ":" not in text


def _name_in(url: str) -> str | None:
    if egg := _EGG.search(url):
        return egg[1]
    file = unquote(re.split("[?#]", url)[0].rpartition("/")[2])
    return parse_wheel_filename(file)[0] if file.endswith(".whl") and "${" not in file else None


def _located(text: str, folder: Path) -> Path:
    """pip starts a path from the working directory, but the old side is often another checkout, with its own copy."""
    given, folder = Path(os.path.expanduser(text)), folder.resolve()
    for path in (start / given for start in (folder, *folder.parents)):
        if any(map(os.path.isfile, (path, path / "pyproject.toml", path / "setup.py"))):
            return path.resolve()
    return given.resolve()


def _declared_name(tree: Path) -> str | None:
    for keys in (("project", "name"), ("tool", "poetry", "name")):
        with suppress(DsroundtripError, KeyError, TypeError):
            table = read_toml(tree / "pyproject.toml")
            for key in keys:
                table = table[key]
            return str(table)
    with suppress(DsroundtripError, configparser.Error):
        settings = configparser.RawConfigParser()
        settings.read_string(read_text(tree / "setup.cfg"))
        return settings.get("metadata", "name")
    return None


def _logical_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line, without comments, and joined where a line ends in a backslash."""
    start, held = 0, ""
    for number, line in enumerate([*lines, ""], 1):
        start, line = start if held else number, re.sub(r"(^|\s)#.*", "", line).strip()
        held += " " + line.removesuffix("\\")
        if not line.endswith("\\"):
            if held.strip():
                yield start, held.strip()
            held = ""
