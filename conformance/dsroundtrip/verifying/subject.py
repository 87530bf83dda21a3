"""What is to be verified: the two sides, counted, and what their first rows and their layout say."""

import contextlib
import functools
from dataclasses import dataclass, field, replace
from typing import Any

from dsroundtrip.cell.verifying.tally import DATASET, SOURCE
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.pool.line import Died
from dsroundtrip.sources.formats import PYTHON
from dsroundtrip.sources.locating import Source
from dsroundtrip.sources.readers import Readers, look, shortened_paths
from dsroundtrip.sources.sides import Side, survey
from dsroundtrip_reports.text import some

# The first rows are sought in so many shards.
_HEAD_SHARDS = 64


@dataclass
class Subject:
    sides: dict[str, Side]
    # Of the dataset, as its reader gives it.
    layout: dict[str, list[str]] = field(default_factory=dict)
    # The fields that tell rows apart, and some of the source's first rows, each with its number.
    fields: list[list[Any]] = field(default_factory=list)
    first_rows: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def text_sides(self) -> list[str]:
        return [name for name, side in self.sides.items() if side.is_text]


def open_subject(readers: Readers, dataset: Source, source: Source | None, key: str | None, deadline: float) -> Subject:
    def ask(question: str, **arguments: Any) -> dict[str, Any]:
        with contextlib.suppress(Died):  # Reading the rows will meet it again, and report it.
            return readers.do(functools.partial(look, question, deadline, arguments))
        return {}

    sides = dict(zip((DATASET, SOURCE), survey(readers, [dataset, *filter(None, [source])], deadline), strict=False))
    subject = Subject(sides)
    stored = {name: ask("stored", shard=vars(side.shards[0])) for name, side in sides.items() if side.shards}
    subject.layout = stored.get(DATASET, {}).get("layout", {})
    if source is None:
        return subject
    if sides[SOURCE].rows == 0 and sides[SOURCE].breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(sides[SOURCE].breaks[0][2])}")
    if sides[DATASET].claim("has_expected"):
        sides[SOURCE] = _as_expected(readers, sides[SOURCE], dataset, deadline)
        subject.notes.append("The dataset was held against what the adapter's expected() makes of the source.")
    for name in (SOURCE, DATASET) if key is not None else (SOURCE,):
        shards = [vars(shard) for shard in sides[name].shards[:_HEAD_SHARDS]]
        head = ask("head", shards=shards, key=key, has_text=bool(subject.text_sides))
        if name == SOURCE:
            if head.get("failure"):
                raise DsroundtripError(f"the source cannot be read: {shortened_paths(head['failure'])}")
            subject.fields = head.get("fields", [key.split(".")] if key is not None else [])
            subject.first_rows = head.get("context", [])
        if key is not None and head and not head["fields"]:
            raise unknown("field", key, head["names"], f"--key, in {sides[name].source.name}: ")
    subject.notes += _other_number_types(*(stored.get(name, {}).get("types", {}) for name in (SOURCE, DATASET)))
    return subject


def _as_expected(readers: Readers, side: Side, dataset: Source, deadline: float) -> Side:
    options = {name: dataset.options[name] for name in ("adapter", "directory")}
    options["of"] = [vars(shard) for shard in side.shards]
    source = replace(side.source, format=PYTHON, paths=[side.source.name], options=options)
    (expected,) = survey(readers, [source], deadline)
    if side.breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(side.breaks[0][2])}")
    return expected


def _other_number_types(before: dict[str, str], after: dict[str, str]) -> list[str]:
    changed = [f"{name} ({kind} as {after[name]})" for name, kind in before.items() if after.get(name, kind) != kind]
    return [f"The dataset stores numbers in other types than the source: {some(changed)}."] * bool(changed)
