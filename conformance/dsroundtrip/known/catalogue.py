"""The regression catalogue: named, explained faults. `docs/architecture.md` describes an entry's file."""

import datetime
import decimal
import fnmatch
import functools
import re
import weakref
import zoneinfo
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from packaging.requirements import Requirement

from dsroundtrip.cases.structure import traits
from dsroundtrip.files import check_format, check_table, read_toml
from dsroundtrip.libraries import LIBRARIES
from dsroundtrip.model import DEFAULT_ROUTE, Case, Difference
from dsroundtrip.registry import AdapterRef
from dsroundtrip.values.tagged import encode
from dsroundtrip_reports import record
from dsroundtrip_strategies._example import TensorSpec

Packages = Mapping[str, str]

_TEXTS = ("title", "cause", "remedy", "samples", "adapter", "kind")
_KEYS: dict[str, type] = {
    **dict.fromkeys((*_TEXTS, "link", "route", "text", "settings"), str),
    "format": int,
    "affected": list,
    "written_by": list,
    "reproduce": dict,
    "recognise": dict,
}
_REPRODUCE: dict[str, type] = {"affected": list, "fixed": list, "writer": list, "python": str, "as_of": str}
_RECOGNISE: dict[str, type] = {"adapters": list, "kinds": list, "routes": list, "text": str, "traits": list}
_traits: weakref.WeakKeyDictionary[Case, frozenset[str]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Entry:
    id: str
    table: dict[str, Any]

    @property
    def route(self) -> str:
        return str(self.table.get("route", DEFAULT_ROUTE))

    @functools.cached_property
    def case(self) -> Case:
        samples = [encode(sample) for sample in _evaluated(self.table["samples"])]
        settings = _evaluated(self.table.get("settings", "{}"))
        return Case("catalogue", samples, settings, routes=list(dict.fromkeys((DEFAULT_ROUTE, self.route))))

    def affects(self, packages: Packages, writer: Packages | None = None) -> bool:
        if "written_by" in self.table and (writer is None or not _any_holds(self.table["written_by"], writer)):
            return False
        return _any_holds(self.table["affected"], packages)

    def shown_by(self, differences: Sequence[Difference]) -> Difference | None:
        """The difference in this entry's own case that is this fault."""
        alike = (one for one in differences if one.kind == self.table["kind"] and self.route in one.routes)
        return next((one for one in alike if re.search(self.table.get("text", ""), _text(one))), None)

    def for_record(self) -> record.Regression:
        affected = " or ".join(_spoken(clause) for clause in self.table["affected"])
        if "written_by" in self.table:
            affected += ", reading what " + " or ".join(map(_spoken, self.table["written_by"])) + " wrote"
        cause, remedy = (" ".join(self.table[key].split()) for key in ("cause", "remedy"))
        return record.Regression(self.table["title"], affected, cause, remedy, self.table.get("link"))


@functools.cache
def entries() -> dict[str, Entry]:
    files = (path for library in LIBRARIES.values() for path in library.folder.glob("regressions/*.toml"))
    return {path.stem: _load(path) for path in sorted(files, key=lambda path: path.name)}


def _load(path: Path) -> Entry:
    table = read_toml(path)
    check_format(table, 1, str(path))
    check_table(table, _KEYS, str(path), required=(*_TEXTS, "format", "affected", "reproduce"))
    check_table(table["reproduce"], _REPRODUCE, f"{path}, [reproduce]", required=("affected",))
    check_table(table.get("recognise", {}), _RECOGNISE, f"{path}, [recognise]")
    return Entry(path.stem, table)


def recognise(
    adapter: AdapterRef, packages: Packages, found: Difference, case: Case, writer: Packages | None
) -> str | None:
    """The entry that explains a difference. A user's adapter may wrap any library, so none is claimed for it."""
    for entry in _candidates(adapter.name, found.kind, tuple(packages.items()), writer and tuple(writer.items())):
        rule = entry.table["recognise"]
        if _any_like(found.routes[0], rule.get("routes", ["*"])) and re.search(rule.get("text", ""), _text(found)):
            if case not in _traits:
                _traits[case] = traits(case.samples)
            if all((trait.lstrip("!") in _traits[case]) != trait.startswith("!") for trait in rule.get("traits", ())):
                return entry.id
    return None


@functools.cache
def _candidates(adapter: str, kind: str, packages: Any, writer: Any) -> list[Entry]:
    found = []
    for entry in entries().values():
        rule = entry.table.get("recognise")
        if rule is not None and ("written_by" in entry.table) == bool(writer):
            is_kind = kind in rule.get("kinds", [entry.table["kind"]])
            is_adapter = adapter in rule.get("adapters", [entry.table["adapter"]])
            if is_kind and is_adapter and entry.affects(dict(packages), writer and dict(writer)):
                found.append(entry)
    return found


def _any_like(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def _text(found: Difference) -> str:
    return f"{found.detail} | {found.message or f'{found.expected} => {found.actual}'}"


def _any_holds(clauses: Sequence[str], packages: Packages) -> bool:
    """A clause is requirements that must all hold, separated by spaces. `!name` says that a package is absent."""
    return any(all(_holds(word, packages) for word in clause.split()) for clause in clauses)


def _holds(word: str, packages: Packages) -> bool:
    if word.startswith("!"):
        return word[1:] not in packages
    wanted = Requirement(word)
    return wanted.name in packages and wanted.specifier.contains(packages[wanted.name], prereleases=True)


def _spoken(clause: str) -> str:
    first, *others = clause.split()
    first += "" if others or Requirement(first).specifier else " (every version tested)"
    return " ".join([first, *(f"without {word[1:]}" if word.startswith("!") else f"with {word}" for word in others)])


def _tensor(values: Any, dtype: str | None = None) -> TensorSpec:
    array = np.array(values, dtype="float32" if dtype == "bfloat16" else dtype)
    array = array.astype("float32") if dtype is None and array.dtype == "float64" else array  # As torch.tensor does.
    return TensorSpec(dtype or array.dtype.name, array)


def _evaluated(source: str) -> Any:
    # The catalogue ships with the package, so its expressions are trusted as its code is.
    return eval(source, {"np": np, "datetime": datetime, "decimal": decimal, "zoneinfo": zoneinfo, "tensor": _tensor})
