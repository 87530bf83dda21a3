"""What a project pins, for one Python on this machine."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement

from dsroundtrip.runtime.environments import pythons
from dsroundtrip.runtime.environments.requirements import is_exact, name_of


@dataclass(frozen=True)
class Unnamed:
    """A URL or a source tree that does not say which package it is."""

    # Its file and line.
    where: str
    url: str
    is_limit: bool


@dataclass
class Pins:
    path: Path
    # A version such as "3.11", by which markers are judged. None is the host's.
    python: str | None = None
    # By package: its requirements, without markers. There are none where all are for another Python or platform.
    lines: dict[str, list[Requirement]] = field(default_factory=dict)
    # By package: the requirements that are for another Python or platform.
    elsewhere: dict[str, set[str]] = field(default_factory=dict)
    # Limits on packages that the project need not have.
    limits: list[Requirement] = field(default_factory=list)
    # By package: those of the files that it may be installed from.
    hashes: dict[str, set[str]] = field(default_factory=dict)
    unnamed: list[Unnamed] = field(default_factory=list)
    # The options of a requirements file that decide what is found, such as its indexes.
    places: list[str] = field(default_factory=list)
    # Of a lock file: whether it is one, and by extra or group, what it pins where those exclude each other.
    is_locked: bool = False
    choices: dict[str, "Pins"] = field(default_factory=dict)
    # By package, where a lock file takes it from an index of the project's own: the URL of its file, or where the lock
    # has none, that of the index. Another index may have other code under the same name and version.
    own_files: dict[str, str] = field(default_factory=dict)
    own_indexes: dict[str, str] = field(default_factory=dict)
    # Of an environment.
    interpreter: Path | None = None

    def add(self, wanted: Requirement, hashes: Iterable[str] = (), is_limit: bool = False) -> None:
        own = self.limits if is_limit else self.lines.setdefault(name_of(wanted), [])
        plain = Requirement(
            f"{name_of(wanted)} @ {wanted.url}" if wanted.url else f"{name_of(wanted)}{wanted.specifier}"
        )
        if not pythons.holds(wanted.marker, self.python):
            self.elsewhere.setdefault(name_of(wanted), set()).add(str(plain))
        elif plain not in own:
            own.append(plain)
            self.hashes.setdefault(name_of(wanted), set()).update(hashes)

    def constraints(self, without: Collection[str]) -> tuple[str, ...]:
        every = [one for name, own in self.lines.items() if name not in self.own_files for one in own]
        every += [*(Requirement(f"{name} @ {url}") for name, url in self.own_files.items()), *self.limits]
        return (
            *self.places,
            *(str(one) for one in every if (one.specifier or one.url) and name_of(one) not in without),
        )

    def versions(self) -> dict[str, str | None]:
        """None for a package that is not pinned to one release."""
        return {name: self._version(name) for name, own in self.lines.items() if own}

    def _version(self, name: str) -> str | None:
        given = [*self.lines[name], *(one for one in self.limits if name_of(one) == name)]
        exact = [part.version for one in given if is_exact(one) for part in one.specifier if "==" in part.operator]
        releases = {version.partition("+")[0] for version in exact}
        return exact[0] if len(releases) == 1 and not any(one.url for one in given) else None
