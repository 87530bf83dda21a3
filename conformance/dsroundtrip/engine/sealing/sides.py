"""Makes both sides give hashes in place of rows. Then the passes of `verify` serve as they are."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dsroundtrip.core.comparison.differences import OTHER_FIELDS
from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.pairing.rule import DATASET, SOURCE
from dsroundtrip.core.sealing.row_hashes import MOST_SLOTS, Hashing, Slots, name_hash
from dsroundtrip.core.values.field_types import FieldTypes, TypedFile
from dsroundtrip.engine.sealing.forms import read_files_as_sealed
from dsroundtrip.engine.sealing.meanings import hashing_of, sealed_types
from dsroundtrip.engine.verifying.subject import Subject, add_first_rows, add_types, head_of, ignore_fields
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.seals import FIRST_LINE, SEAL, Seal
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.reading.batches import Part, Shard
from dsroundtrip_reports.text import count


def field_names(subject: Subject, readers: Readers, deadline: float) -> list[str]:
    """Those of the dataset's first rows."""
    head = head_of(subject, DATASET, None, readers, deadline)
    return head.names if head else []


def hash_dataset(subject: Subject, slots: Slots, sealed: FieldTypes) -> None:
    side, files = subject.sides[DATASET], subject.typed_files[DATASET]
    hashings = {file.name: hashing_of(slots, file.types, sealed) for file in files}
    side.shards = [replace(shard, hashing=hashings.get(shard.file, Hashing(slots))) for shard in side.shards]


def add_seal(
    subject: Subject, seal: Seal, key: str | None, intended: Intended, readers: Readers, deadline: float
) -> None:
    """As the source of a subject that has none yet."""
    about, dataset = seal.about, subject.sides[DATASET]
    _require_comparable(seal, dataset)
    asked = [*intended.ignored, *([] if key is None else [key])]
    names = field_names(subject, readers, deadline)
    slots = Slots(about.slots, _slot_names(about.slots, [*names, *asked]), about.has_rest)
    _require_slots(slots, key, intended, seal.name)
    add_types(subject, DATASET, readers, deadline)
    read_files_as_sealed(dataset, subject.typed_files[DATASET], names, about.file_forms)
    types = sealed_types(about.meanings, subject.typed_files[DATASET])
    subject.typed_files[SOURCE] = [TypedFile(seal.name, about.row_count, types)]
    if unmet := len(about.meanings) - len(types):
        subject.notes.append(
            f"{seal.name} holds the label names or type parameters of {count(unmet, 'field')}, and "
            f"{dataset.source.name} has none to compare with them."
        )
    if about.split:
        subject.notes.append(f"{seal.name} was made with --split {about.split}.")
    hash_dataset(subject, slots, types)
    subject.sides[SOURCE] = CountedSource(seal.source, _shards(seal, slots), about.row_count, [])
    ignore_fields(subject, intended)
    add_first_rows(subject, key, intended, readers, deadline)
    subject.key_types.clear()  # They are those of hashes.


def _require_comparable(seal: Seal, dataset: CountedSource) -> None:
    if dataset.claims.get("has_expected"):
        raise DsroundtripError("the adapter's expected() takes the source's values, and a seal holds only hashes")
    if dataset.rows != 0 and seal.about.is_text != dataset.is_text:
        name = f"what {seal.name} was made from" if seal.about.is_text else dataset.source.name
        raise DsroundtripError(
            f'{name} is CSV, whose cells are text, and hashes cannot show that "7" stands for 7. '
            "Verify the one format against the other, and then seal the one that you keep."
        )


def _slot_names(hashes: Sequence[str], names: Iterable[str]) -> list[str]:
    """A seal spells out no name. No two slots may get the same one, or only one of them would be compared."""
    nameless = [f"(sealed field {number})" for number in range(1, len(hashes) + 1)]
    known = {name_hash(name): name for name in names if name not in (*nameless, OTHER_FIELDS)}
    return [known.pop(one, other) for one, other in zip(hashes, nameless, strict=True)]


def _require_slots(slots: Slots, key: str | None, intended: Intended, seal: str) -> None:
    if intended.tolerances:
        raise DsroundtripError(
            f"--tolerance needs the source's values, and {seal} holds only hashes. Leave the field out with --ignore."
        )
    names = slots.names or ()
    others = (name for name in intended.ignored if name not in names)
    # One that surely was not sealed at all may be left out of the copy.
    wrong = [f"--ignore {name}" for name in others if slots.has_rest or "." in name or "[" in name]
    if key is not None and key not in names:
        wrong.insert(0, f"--key {key}")
    if wrong:
        raise DsroundtripError(
            f"{wrong[0]}: {seal} has no hash of that field alone. It has one for each of the first {MOST_SLOTS} "
            "top-level fields of the rows that it was made from."
        )


def _shards(seal: Seal, slots: Slots) -> list[Shard]:
    runs = seal.about.rows
    starts = itertools.accumulate((rows * slots.row_bytes for _, rows in runs), initial=len(FIRST_LINE))
    blank = Shard(SEAL.reader, seal.name, seeks=True, options={"hashing": Hashing(slots)}, folder=seal.location)
    shards = [
        replace(blank, file=name or seal.name, part=Part(*span), rows=rows)
        for (name, rows), span in zip(runs, itertools.pairwise(starts), strict=True)
    ]
    return [shards[place] for place in seal.about.orders[seal.order]] if seal.order else shards
