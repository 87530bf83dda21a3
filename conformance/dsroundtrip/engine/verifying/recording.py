"""The run record's counts, and what it says of damaged files."""

from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.core.comparison.intended import Intended
from dsroundtrip.core.model import USER_FAMILY
from dsroundtrip.core.pairing.rule import DATASET, SOURCE, Side
from dsroundtrip.core.values.field_types import OTHER_LABELS, TypedFile, among_files, between_files
from dsroundtrip.engine.verifying.subject import Subject
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.totals import (
    EXTRA,
    FAILURES,
    LOST,
    MOVED,
    REPEATED,
    WRONG_INDEX,
    DifferenceKey,
    Totals,
)
from dsroundtrip_reports.record import Coercion, Run, Verification
from dsroundtrip_reports.text import count

STALE_CACHE = DifferenceKey("unusable", "cache", "")
MISGROUPED = DifferenceKey("unusable", "tar members", "")
LOST_FILE = DifferenceKey("lost", "file", "")


def add_damage(run: Run, totals: Totals, name: Side, side: CountedSource, has_source: bool = False) -> None:
    """What is wrong with a side's files as a whole. In the source that is no finding, but leaves rows unchecked."""
    # Rows that were skipped get no key, since that says nothing of the data.
    damage: list[tuple[DifferenceKey | None, str]] = [
        (None if one.kind == "skipped" else DifferenceKey(one.kind, one.detail, ""), one.message) for one in side.breaks
    ]
    damage += [(WRONG_INDEX, flaw) for shard in side.shards for flaw in shard.flaws]
    damage += [(STALE_CACHE, stale) for shard in side.shards for stale in shard.stale]
    damage += [(LOST_FILE, gap) for gap in side.source.gaps]
    # The numbers may have been skipped on purpose, which only a source can show.
    if name == DATASET and (not has_source or LOST in totals.ways):
        damage += [(LOST_FILE, hole) for hole in side.source.holes]
    else:
        run.notes += [f"{hole}." for hole in side.source.holes]
    doubts = [(WRONG_INDEX, doubt) for shard in side.shards for doubt in shard.doubts]
    doubts += [(MISGROUPED, doubt) for shard in side.shards for doubt in shard.misgrouped]
    if name == DATASET and has_source:
        run.notes += [f"{doubt}." for _, doubt in doubts[:1]]
    else:
        damage += doubts
    length = side.claims.get("length")
    if None not in (length, side.rows) and length != side.rows and not side.breaks:
        damage.append((WRONG_INDEX, f"len() of {side.source.name} is {length:,}, and it gave {side.rows:,} rows"))
    for way, message in damage:
        if name == DATASET and way is not None:
            totals.note(way, message)
        else:
            run.unchecked.append(f"Not all of the {name} could be read: {message.rstrip('.')}.")
    if name in totals.unread:
        rows, first, message = totals.unread[name]
        which = f"{count(rows, 'row')} of the {name} could not be read"
        run.unchecked.insert(0, f"{which}, from row {first} on: {message.rstrip('.')}.")
    run.notes += [*side.source.notes, *dict.fromkeys(note for shard in side.shards for note in shard.notes)]


def add_type_changes(run: Run, totals: Totals, subject: Subject, intended: Intended) -> None:
    """What the schemas say of the values. It holds of whole files, so it has no rows."""
    source, dataset = subject.typed_files.get(SOURCE, []), subject.typed_files.get(DATASET, [])
    disagreements = list(among_files(dataset))
    shown = {way.field for way in totals.ways} | {one.field for one in disagreements}
    for field, change, wrote_in, read_in in between_files(source, dataset) if source else disagreements:
        if intended.ignores(field) or intended.lets_width_change(change.kind, change.detail, field):
            continue
        way = DifferenceKey(change.kind, change.detail, field)
        if change.detail == OTHER_LABELS and run.complete and shown.isdisjoint((field, "")):  # Each row kept its name.
            way = DifferenceKey("schema", "label numbers", field)
        elif change.detail == OTHER_LABELS and _have_the_same_labels([*source, *dataset], field):
            way = way._replace(manner="swapped")
        types = f"{change.wrote} in {wrote_in}, and {change.read} in {read_in}"
        totals.note(way, f"{field}: {types}" if field else types)
    if subject.untyped:
        which = count(len(subject.untyped), "file")
        run.unchecked.append(f"The schema of {which} could not be compared: {subject.untyped[0].rstrip('.')}.")


def _have_the_same_labels(files: Sequence[TypedFile], field: str) -> bool:
    """In whatever order."""
    return len({frozenset(file.types[field].labels or ()) for file in files if field in file.types}) == 1


def add_counts(run: Run, totals: Totals, checked: Verification) -> Verification:
    def rows(*ways: DifferenceKey) -> int:
        return sum(totals.ways[way].count for way in ways if way in totals.ways)

    result = run.results[0]
    run.verification = replace(
        checked,
        compared=totals.compared,
        changed=totals.changed,
        damaged=totals.damaged,
        missing=rows(LOST),
        extra=rows(EXTRA),
        duplicated=rows(REPEATED),
        moved=rows(MOVED),
        unreadable=rows(*(way for way in totals.ways if way.kind in FAILURES)),
        fields={name: rows for name, rows in totals.fields.most_common() if name},
    )
    run.not_compared = sorted(totals.not_compared)
    run.declared = [Coercion(result.cell, result.adapter, USER_FAMILY, *one, 1) for one in sorted(totals.declared)]
    return run.verification
