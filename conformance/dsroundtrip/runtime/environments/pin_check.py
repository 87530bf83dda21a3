"""Holding a resolution, or what is installed, against the pins that it was made for."""

import importlib.metadata
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

import msgspec
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion

from dsroundtrip.runtime.environments.credentials import MASK, redact
from dsroundtrip.runtime.environments.requirements import commit_of, name_of


@dataclass(frozen=True)
class Found:
    """A package as a resolution lists it, or as it is installed."""

    # A resolution gives one of the two.
    version: str | None
    url: str | None

    def __str__(self) -> str:
        return f"from {self.url}" if self.url else str(self.version)


class _VcsInfo(msgspec.Struct):
    vcs: str
    commit_id: str


class _DirectUrl(msgspec.Struct):
    """The `direct_url.json` of a package that was installed from a URL."""

    url: str
    vcs_info: _VcsInfo | None = None


def pins_of(resolution: str) -> list[Requirement]:
    return [Requirement(line) for line in resolution.splitlines() if line[:1].isalnum()]


def resolved(resolution: str) -> dict[str, Found]:
    return {
        name_of(pin): Found(next((part.version for part in pin.specifier), None), pin.url)
        for pin in pins_of(resolution)
    }


def installed(
    versions: Mapping[str, str], distributions: Mapping[str, importlib.metadata.Distribution]
) -> dict[str, Found]:
    """Without what came with the Python itself, which no installer has marked."""
    own = {name: one for name, one in distributions.items() if one.read_text("INSTALLER")}
    return {name: Found(versions[name], _origin(one)) for name, one in own.items()}


def _origin(distribution: importlib.metadata.Distribution) -> str | None:
    try:
        origin = msgspec.json.decode(distribution.read_text("direct_url.json") or "", type=_DirectUrl)
    except (msgspec.DecodeError, UnicodeError):
        return None
    info = origin.vcs_info
    return f"{info.vcs}+{origin.url}@{info.commit_id}" if info else origin.url


def unmet_pins(found: Mapping[str, Found], wanted: Iterable[Requirement], limits: Iterable[Requirement]) -> list[str]:
    """A phrase for each pin that does not hold. A limit holds where its package is absent."""
    phrases = []
    for pin in (*wanted, *(one for one in limits if name_of(one) in found)):
        own = found.get(name_of(pin))
        if own is None:
            phrases.append(f"no {pin.name}")
        elif not _meets(own, pin):
            phrases.append(f"{pin.name} {own} in place of {pin.url or pin.specifier}")
    return list(map(redact, phrases))


def unmet_resolution(found: Mapping[str, Found], resolution: str) -> list[str]:
    """An environment holds all of its resolution, and nothing else."""
    listed = resolved(resolution)
    strays = [name for name, own in found.items() if name not in listed or (own.url and not listed[name].url)]
    phrases = [redact(f"{name} {found[name]}, which was not asked for") for name in strays]
    return unmet_pins(found, pins_of(resolution), ()) + phrases


def _meets(found: Found, pin: Requirement) -> bool:
    if pin.url:
        return found.url is not None and len({_code(pin.url), _code(found.url)} - {None}) < 2
    if found.version is None:
        return True
    # The metadata of some wheels lacks the local part of their version, such as +cpu.
    allowed = pin.specifier if "+" in found.version else SpecifierSet(re.sub(r"\+[\w.]+", "", str(pin.specifier)))
    with suppress(InvalidVersion):
        return allowed.contains(found.version, prereleases=True)
    return False


def _code(url: str) -> str | None:
    """The part of a URL that tells its code, and that uv keeps as it is. None where that is a branch, or hidden."""
    if url.startswith("git+"):
        return commit_of(url)
    folder, _, file = unquote(re.split("[?#]", url)[0]).rstrip("/").rpartition("/")
    if MASK in file or "${" in url:
        return None
    # A cached wheel lies in a folder that is named for its content.
    return f"{folder.rpartition('/')[2]}/{file}" if url.startswith("file:") and file.endswith(".whl") else file
