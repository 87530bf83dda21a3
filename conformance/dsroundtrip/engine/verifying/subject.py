"""What is to be verified: the two sides, counted, and what their first rows and their layout say."""

import collections
import contextlib
import functools
from dataclasses import dataclass, field, replace
from typing import Any

from dsroundtrip.core.errors import DsroundtripError, unknown
from dsroundtrip.core.values.field_types import FieldTypes, TypedFile, disputed_labels, from_json
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.formats import PYTHON
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers, Task, look, shortened_paths
from dsroundtrip.runtime.sources.sides import CountedSource, count_rows
from dsroundtrip.worker.reading.batches import Shard
from dsroundtrip.worker.verifying.tally import DATASET, SOURCE

# The first rows are sought in so many shards.
_HEAD_SHARDS = 64
_FILES_IN_A_LOOK = 256


@dataclass
class Subject:
    sides: dict[str, CountedSource]
    # Of the dataset, as its reader gives it.
    layout: dict[str, list[str]] = field(default_factory=dict)
    # The fields that tell rows apart, and some of the source's first rows, each with its number.
    fields: list[list[Any]] = field(default_factory=list)
    first_rows: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By side: the files that have a schema, and why that of others is not known.
    typed_files: dict[str, list[TypedFile]] = field(default_factory=dict)
    untyped: list[str] = field(default_factory=list)

    @property
    def meanings(self) -> list[FieldTypes]:
        """As `Meanings.of` takes them. Libraries go by the first file."""
        return [next((file.types for file in self.typed_files.get(side, ())), {}) for side in (SOURCE, DATASET)]

    @property
    def text_sides(self) -> list[str]:
        return [name for name, side in self.sides.items() if side.is_text]


def open_subject(readers: Readers, dataset: Source, source: Source | None, key: str | None, deadline: float) -> Subject:
    def ask(question: str, **arguments: Any) -> dict[str, Any]:
        with contextlib.suppress(Died):  # Reading the rows will meet it again, and report it.
            return readers.do(functools.partial(look, question, deadline, arguments))
        return {}

    sides = dict(
        zip((DATASET, SOURCE), count_rows(readers, [dataset, *filter(None, [source])], deadline), strict=False)
    )
    subject = Subject(sides)
    if sides[DATASET].shards:
        subject.layout = ask("stored", shard=vars(sides[DATASET].shards[0])).get("layout", {})
    if source is None:
        if len(dataset.paths) > 1:  # They may disagree on what their values mean.
            _add_types(subject, DATASET, readers, deadline)
        return subject
    if sides[SOURCE].rows == 0 and sides[SOURCE].breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(sides[SOURCE].breaks[0][2])}")
    if sides[DATASET].claim("has_expected"):
        sides[SOURCE] = _as_expected(readers, sides[SOURCE], dataset, deadline)
        subject.notes.append("The dataset was held against what the adapter's expected() makes of the source.")
    for name in sides:
        _add_types(subject, name, readers, deadline)
    _read_labels_by_name(subject)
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
    return subject


def _as_expected(readers: Readers, side: CountedSource, dataset: Source, deadline: float) -> CountedSource:
    options = {name: dataset.options[name] for name in ("adapter", "directory")}
    options["of"] = [vars(shard) for shard in side.shards]
    source = replace(side.source, format=PYTHON, paths=[side.source.name], options=options)
    (expected,) = count_rows(readers, [source], deadline)
    if side.breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(side.breaks[0][2])}")
    return expected


def _add_types(subject: Subject, side: str, readers: Readers, deadline: float) -> None:
    """Of each file, since any one of them may have been written with other label names."""
    rows: collections.Counter[str] = collections.Counter()
    firsts: dict[str, Shard] = {}
    for shard in subject.sides[side].shards:
        if shard.rows:
            rows[shard.file] += shard.rows
            firsts.setdefault(shard.file, shard)
    shards = list(firsts.values())
    groups = [shards[start : start + _FILES_IN_A_LOOK] for start in range(0, len(shards), _FILES_IN_A_LOOK)]

    def ask(group: list[Shard]) -> Task[dict[str, Any]]:
        return functools.partial(_types_of, [vars(shard) for shard in group], deadline)

    answers = readers.do_all([ask(group) for group in groups])
    if readers.is_interrupted:
        raise KeyboardInterrupt
    files = subject.typed_files[side] = []
    for group, answer in zip(groups, answers, strict=True):
        distinct = list(map(from_json, answer["distinct"]))
        for shard, own in zip(group, answer["shards"], strict=True):
            if isinstance(own, str):
                subject.untyped.append(own)
            elif distinct[own]:
                files.append(TypedFile(shard.file, rows[shard.file], distinct[own]))


def _read_labels_by_name(subject: Subject) -> None:
    """Where the sides number them differently, since only the rows can show whether each has kept its name."""
    source, dataset = subject.typed_files[SOURCE], subject.typed_files[DATASET]
    disputed = disputed_labels(source, dataset)
    for name, side in subject.sides.items() if disputed else ():
        labels = {
            file.name: {field: kind.labels for field, kind in file.types.items() if field in disputed and kind.labels}
            for file in subject.typed_files[name]
        }
        side.shards = [replace(shard, labels=labels.get(shard.file, {})) for shard in side.shards]


def _types_of(shards: list[dict[str, Any]], deadline: float, line: RunnerConnection) -> dict[str, Any]:
    try:
        return look("types", deadline, {"shards": shards}, line)
    except Died as death:
        return {"distinct": [], "shards": [f"reading ended with {death}"] * len(shards)}
