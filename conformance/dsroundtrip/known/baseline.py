"""The baseline file: exact for each case, and grouped so that a diff can be reviewed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dsroundtrip.cases.model import digest
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.files import check_format, check_table, read_toml, texts
from dsroundtrip.pool.lane import Observation
from dsroundtrip_reports.kinds import KINDS, rank

FORMAT = 1
_ENTRY = re.compile(r"([0-9a-z]+):(\d+:[0-9a-f]+)")
_HEADER = """\
# The findings that dsroundtrip's gate accepts. `--update` writes this file; review its diff.
# Each word of `FAMILY.KIND` is EXAMPLE:CASES:FINGERPRINT. The fingerprint covers which orders fail, on which routes,
# at which paths and in which way, so a known fault cannot hide a new one. `ways` only informs readers and `explore`.
"""


class Place(NamedTuple):
    cell: str
    adapter: str
    family: str
    example: str


# For each kind, the number of failing cases and their fingerprint.
Marks = dict[str, str]
Signature = tuple[str, str]


@dataclass
class Baseline:
    marks: dict[Place, Marks] = field(default_factory=dict)
    # By cell and adapter: each kind and detail that occurs.
    ways: dict[tuple[str, str], set[Signature]] = field(default_factory=dict)


def marks_of(observations: Sequence[Observation], allow: frozenset[str]) -> Marks:
    """Values that were read are left out: a corrupt read can differ from run to run."""
    by_kind: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for seen in observations:
        for fault in seen.faults:
            if fault["kind"] not in allow:
                by_kind[fault["kind"]][seen.case.order].append(
                    [fault["detail"], sorted(fault["routes"]), fault["checksum"]]
                )
    return {
        kind: f"{len(cases)}:{digest(sorted((order, sorted(faults)) for order, faults in cases.items()), 5)}"
        for kind, cases in by_kind.items()
    }


def load(path: Path) -> Baseline:
    table = read_toml(path)
    check_format(table, FORMAT, str(path))
    check_table(table, {"format": int, "known": list}, str(path), required=("format",))
    baseline = Baseline()
    for number, section in enumerate(table.get("known", []), 1):
        where = f"{path}, [[known]] number {number}"
        check_table(section, {"adapter": str, "cells": list, "cases": dict, "ways": dict}, where, ("adapter", "cells"))
        for cell in texts(section, "cells", where):
            for family, kind, example, mark in _entries(section.get("cases", {}), where):
                marks = baseline.marks.setdefault(Place(cell, section["adapter"], family, example), {})
                if marks.setdefault(kind, mark) != mark:
                    raise DsroundtripError(f"{where}: {family}.{kind} has two entries for example {example} in {cell}")
            ways = section.get("ways", {})
            check_table(ways, dict.fromkeys(KINDS, list), f"{where}, ways")
            known = baseline.ways.setdefault((cell, section["adapter"]), set())
            known |= {(kind, detail) for kind in ways for detail in texts(ways, kind, where)}
    return baseline


def _entries(cases: dict[str, Any], where: str) -> Iterable[tuple[str, str, str, str]]:
    for family, kinds in cases.items():
        if not isinstance(kinds, dict):
            raise DsroundtripError(f"{where}: {family!r} must be followed by a kind, as in {family}.lost")
        for kind, words in kinds.items():
            if kind not in KINDS:
                raise unknown("kind", kind, KINDS, f"{where}: ")
            for word in words.split() if isinstance(words, str) else [repr(words)]:
                if not (entry := _ENTRY.fullmatch(word)):
                    raise DsroundtripError(f"{where}: {word!r} in {family}.{kind} is not EXAMPLE:CASES:FINGERPRINT")
                yield family, kind, entry[1], entry[2]


def dumps(baseline: Baseline) -> str:
    """One section for each adapter and set of cells that agree."""
    cells_of: dict[tuple[str, str, str, str], set[str]] = defaultdict(set)
    for place, marks in baseline.marks.items():
        for kind, mark in marks.items():
            cells_of[place.adapter, place.family, kind, f"{place.example}:{mark}"].add(place.cell)
    for (cell, adapter), ways in baseline.ways.items():
        for kind, detail in ways:
            cells_of[adapter, "", kind, detail].add(cell)
    sections: dict[tuple[str, tuple[str, ...]], dict[tuple[str, str], list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for (adapter, family, kind, word), cells in sorted(
        cells_of.items(), key=lambda item: (item[0][1], rank(item[0][2]), item[0][3])
    ):
        sections[adapter, tuple(sorted(cells))][family, kind].append(word)
    text = f"{_HEADER}format = {FORMAT}\n"
    for (adapter, names), lines in sorted(
        sections.items(), key=lambda item: (item[0][0], -len(item[0][1]), item[0][1])
    ):
        text += f"\n[[known]]\nadapter = {_toml(adapter)}\ncells = {_toml(names)}\n{_section(lines)}"
    return text


def _section(lines: Mapping[tuple[str, str], list[str]]) -> str:
    ways = "".join(f"ways.{kind} = {_toml(words)}\n" for (family, kind), words in lines.items() if not family)
    cases = "".join(
        f'{family if re.fullmatch("[a-z-]+", family) else _toml(family)}.{kind} = "{" ".join(words)}"\n'
        for (family, kind), words in lines.items()
        if family
    )
    return ways + (f"[known.cases]\n{cases}" if cases else "")


def _toml(value: str | Sequence[str]) -> str:
    # JSON's strings are TOML's, but for DEL and for the surrogate pairs that ASCII escapes would bring.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f").encode(errors="replace").decode()
