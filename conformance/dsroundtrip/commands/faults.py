"""`faults`: what the catalogue knows of a project's versions. It runs nothing."""

from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from dsroundtrip.adapters.libraries import TESTED
from dsroundtrip.commands.settings import tested_versions
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.expectations.catalogue import Entry, Packages, any_holds, either, entries
from dsroundtrip.runtime.environments.pins import Pins
from dsroundtrip_reports.kinds import gravity


@dataclass(frozen=True)
class ListedFault:
    entry: Entry
    # What a person does to meet it. Empty for a plain write and read.
    when: str
    # The samples that still have it, where these versions fixed its plainest case.
    remains: str
    remedy: str


@dataclass(frozen=True)
class Listing:
    # The libraries that are pinned to one release.
    versions: dict[str, str]
    # Ordinary use first, and then worst first.
    faults: list[ListedFault]
    # Where the list may be incomplete.
    caveats: list[str]


def list_faults(pins: Pins) -> Listing:
    found = pins.versions()
    packages = {name: version for name, version in found.items() if version and _is_version(version)}
    versions = {name: packages[name] for name in TESTED if name in packages}
    loose = [name for name in TESTED if name in found and name not in versions]
    if not versions:
        raise DsroundtripError(
            f"{pins.path} does not pin {', '.join(loose)} to one release. Give a lock file, or an environment."
            if loose
            else f"{pins.path} has none of {', '.join(TESTED)}. Name your project's requirements or environment."
        )
    caveats = [f"{name} is not pinned to one release, so its faults are left out." for name in loose]
    caveats += [f"{one.where} does not name its package, so its faults are left out." for one in pins.unnamed]
    unsaid = {other for name in versions for other in (*TESTED[name].companions, *TESTED[name].uses[:1])}
    if pins.interpreter is None and not pins.is_locked:
        caveats += [
            f"{pins.path.name} does not name {name}. If it is installed, more faults apply; a lock file would say."
            for name in TESTED
            if name in unsaid and name not in found
        ]
    caveats += filter(None, (_untested(name, Version(Version(version).public)) for name, version in versions.items()))
    faults = filter(None, (_known(entry, packages) for entry in entries().values()))
    return Listing(versions, sorted(faults, key=lambda it: (bool(it.when), gravity(it.entry.severity))), caveats)


def _is_version(text: str) -> bool:
    try:
        return bool(Version(text))
    except InvalidVersion:
        return False


def _untested(name: str, version: Version) -> str | None:
    if name not in tested_versions():  # A plug-in's library.
        return None
    oldest, newest = tested_versions()[name][0], tested_versions()[name][-1]
    if oldest <= version <= newest:
        return None
    side, nearest = ("newer", newest) if version > newest else ("older", oldest)
    return (
        f"{name} {version} is {side} than any that we tested ({nearest}), so its faults may be other ones. "
        f"To find out, run: dsroundtrip bump {name}=={nearest} {name}=={version}"
    )


def _known(entry: Entry, packages: Packages) -> ListedFault | None:
    table, remains = entry.table, entry.remains_in(packages)
    if not remains and not any_holds(table.affected, packages):
        return None
    when = (
        f"read what {' or '.join(table.written_by).replace(' ', ' with ')} wrote"
        if table.written_by
        else entry.for_record().when
    )
    useful = (one for one in table.remedies if not one.versions or not (remains or any_holds([one.versions], packages)))
    return ListedFault(entry, when, remains.text if remains else "", either([one.text for one in useful]))
