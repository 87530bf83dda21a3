"""What is to be verified: the two sides, counted, and what their first rows and their layout say."""

import collections
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.core.comparison.meanings import Meanings
from dsroundtrip.core.errors import DsroundtripError, unknown
from dsroundtrip.core.pairing.fingerprints import Field
from dsroundtrip.core.pairing.rule import DATASET, SOURCE, Side
from dsroundtrip.core.values.field_types import FieldTypes, TypedFile, disputed_labels
from dsroundtrip.core.values.tagged import Node, encode
from dsroundtrip.engine.verifying.media import in_one_form
from dsroundtrip.engine.verifying.tokens import read_as_documents, require_no_key
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.formats import PYTHON
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers, shortened_paths
from dsroundtrip.runtime.sources.sides import CountedSource, ask, count_rows
from dsroundtrip.worker.protocol import Reply
from dsroundtrip.worker.reading.batches import ReadOptions, Shard, Unreadable
from dsroundtrip.worker.verifying.contents import Contents, ReadContents
from dsroundtrip.worker.verifying.fingerprints import Forms
from dsroundtrip.worker.verifying.inspection import Head, Inspection, ReadHead, ReadLayout, ReadTypes

# The first rows are sought in so many shards.
_HEAD_SHARDS = 64
_FILES_IN_A_REQUEST = 256


@dataclass
class Subject:
    sides: dict[Side, CountedSource]
    # Of the dataset, as its reader gives it.
    layout: dict[str, list[str]] = field(default_factory=dict)
    # The fields that tell rows apart, and some of the source's first rows, each with its number.
    fields: list[Field] = field(default_factory=list)
    first_rows: list[tuple[int, Node]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # By side: the type of its first values of the key, such as "int".
    key_types: dict[Side, str] = field(default_factory=dict)
    # By side: the files that have a schema, and why that of others is not known.
    typed_files: dict[Side, list[TypedFile]] = field(default_factory=dict)
    untyped: list[str] = field(default_factory=list)
    # Why a field is compared on neither side, by its name.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def meanings(self) -> Meanings:
        """Libraries go by the first file."""
        source, dataset = self.typed_files.get(SOURCE), self.typed_files.get(DATASET)
        return Meanings(source[0].types if source else {}, dataset[0].types if dataset else {})

    @property
    def text_sides(self) -> list[Side]:
        return [name for name, side in self.sides.items() if side.is_text]


def open_subject(
    readers: Readers, dataset: Source, source: Source | None, key: str | None, deadline: float, intended: Intended
) -> Subject:
    counted = count_rows(readers, [dataset] if source is None else [dataset, source], deadline)
    sides: dict[Side, CountedSource] = {DATASET: counted[0]}
    if source is not None:
        sides[SOURCE] = counted[1]
    subject = Subject(sides)
    if sides[DATASET].shards:
        subject.layout = _try_to_ask(readers, ReadLayout(deadline, sides[DATASET].shards[0])) or {}
    if source is None:
        ignore_fields(subject, intended)
        # Several files may disagree on what their values mean, and datasets' features say which fields hold files.
        if len(dataset.paths) > 1 or "datasets" in dataset.requires:
            add_types(subject, DATASET, readers, deadline)
        _give_media_one_form(subject, readers, deadline)
        return subject
    if sides[SOURCE].rows == 0 and sides[SOURCE].breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(sides[SOURCE].breaks[0].message)}")
    if sides[DATASET].claims.get("has_expected"):
        sides[SOURCE] = _as_expected(readers, sides[SOURCE], dataset, deadline)
        subject.notes.append("The dataset was held against what the adapter's expected() makes of the source.")
    ignore_fields(subject, intended)
    require_no_key(sides, key)
    subject.notes += read_as_documents(sides, readers, deadline)
    for name in sides:
        add_types(subject, name, readers, deadline)
    _read_labels_by_name(subject)
    _give_media_one_form(subject, readers, deadline)
    add_first_rows(subject, key, intended, readers, deadline)
    return subject


def ignore_fields(subject: Subject, intended: Intended) -> None:
    if intended.ignored:
        for side in subject.sides.values():
            side.shards = [replace(shard, ignored=intended.ignored) for shard in side.shards]


def head_of(subject: Subject, side: Side, key: str | None, readers: Readers, deadline: float) -> Head | None:
    forms = Forms.of(bool(subject.text_sides), subject.meanings)
    return _try_to_ask(readers, ReadHead(deadline, subject.sides[side].shards[:_HEAD_SHARDS], key, forms))


def add_first_rows(subject: Subject, key: str | None, intended: Intended, readers: Readers, deadline: float) -> None:
    """Those of the source, with the fields that tell them apart."""

    def read_head(side: Side) -> Head | None:
        head, name = head_of(subject, side, key, readers, deadline), subject.sides[side].source.name
        if head and head.failure and side == SOURCE:
            raise DsroundtripError(f"the source cannot be read: {shortened_paths(head.failure)}")
        if head and intended.ignored and [row for _, row in head.first_rows] == [encode({})]:
            raise DsroundtripError(f"--ignore leaves no field of {name} to compare")
        if head and key is not None and not head.fields:
            raise unknown("field", key, head.names, f"--key, in {name}: ")
        if head and not subject.text_sides:
            subject.key_types[side] = " or ".join(head.key_types)
        return head

    if head := read_head(SOURCE):
        subject.fields, subject.first_rows = head.fields, head.first_rows
    elif key is not None:
        subject.fields = [key.split(".")]
    if key is not None:
        read_head(DATASET)  # It must have the key too.


def _try_to_ask(readers: Readers, inspection: Inspection[Reply]) -> Reply | None:
    """None where the reader died. Reading the rows will meet that again, and report it."""
    try:
        return readers.do(functools.partial(ask, inspection))
    except Died:
        return None


def _as_expected(readers: Readers, side: CountedSource, dataset: Source, deadline: float) -> CountedSource:
    adapter, directory = dataset.options["adapter"], dataset.options["directory"]
    options: ReadOptions = {"adapter": adapter, "directory": directory, "of": list(side.shards)}
    source = replace(side.source, format=PYTHON, paths=[side.source.name], options=options)
    (expected,) = count_rows(readers, [source], deadline)
    if side.breaks:
        raise DsroundtripError(f"the source cannot be read: {shortened_paths(side.breaks[0].message)}")
    return expected


def add_types(subject: Subject, side: Side, readers: Readers, deadline: float) -> None:
    """Of each file, since any one of them may have been written with other label names."""
    if side in subject.typed_files:
        return
    rows: collections.Counter[str] = collections.Counter()
    firsts: dict[str, Shard] = {}
    for shard in subject.sides[side].shards:
        if shard.rows and not shard.documents:
            rows[shard.file] += shard.rows
            firsts.setdefault(shard.file, shard)
    shards = list(firsts.values())
    groups = [shards[start : start + _FILES_IN_A_REQUEST] for start in range(0, len(shards), _FILES_IN_A_REQUEST)]
    answers = readers.do_all([functools.partial(_types_of, group, deadline) for group in groups])
    if readers.is_interrupted:
        raise KeyboardInterrupt
    files = subject.typed_files[side] = []
    for group, answer in zip(groups, answers, strict=True):
        for shard, types in zip(group, answer, strict=True):
            if isinstance(types, Unreadable):
                subject.untyped.append(types.message)
            elif types:
                files.append(TypedFile(shard.file, rows[shard.file], types))


def _read_labels_by_name(subject: Subject) -> None:
    """Where the sides number them differently, since only the rows can show whether each has kept its name."""
    source, dataset = subject.typed_files[SOURCE], subject.typed_files[DATASET]
    disputed = disputed_labels(source, dataset)
    if not disputed:
        return
    for name, side in subject.sides.items():
        labels = {
            file.name: {field: kind.labels for field, kind in file.types.items() if field in disputed and kind.labels}
            for file in subject.typed_files[name]
        }
        side.shards = [replace(shard, labels=labels.get(shard.file, {})) for shard in side.shards]


def _give_media_one_form(subject: Subject, readers: Readers, deadline: float) -> None:
    def look(shards: Sequence[Shard], media: Sequence[str]) -> Contents:
        return _try_to_ask(readers, ReadContents(deadline, shards, media)) or Contents({}, set(), set())

    remarks = in_one_form(subject.sides, subject.typed_files, look)
    subject.notes += remarks.notes
    subject.left_out = remarks.left_out


def _types_of(shards: list[Shard], deadline: float, connection: RunnerConnection) -> list[FieldTypes | Unreadable]:
    try:
        return ask(ReadTypes(deadline, shards), connection)
    except Died as death:
        return [Unreadable("skipped", str(death), f"reading ended with {death}")] * len(shards)
