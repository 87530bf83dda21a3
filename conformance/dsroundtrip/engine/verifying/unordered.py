"""Compares two sides whose rows need not lie in step."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.kinds import Kind, ReadFailure
from dsroundtrip.core.pairing.aligning import ROWS_AT_ONCE, Numbers
from dsroundtrip.core.pairing.rule import DATASET, SOURCE, Side, pair_by_key, pair_in_any_order, pair_in_order
from dsroundtrip.engine.verifying.jobs import JobResult
from dsroundtrip.engine.verifying.leftovers import Leftovers
from dsroundtrip.engine.verifying.pairing import FINGERPRINT_BYTES, Pairing, pairing
from dsroundtrip.engine.verifying.passes import Found, PairingRule, Passes, content, take_ends, total_of
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.verifying.actions import (
    NONE,
    UNSEEN,
    Action,
    ComparePairs,
    RangeJob,
    SetAside,
    ShowRow,
    ShowRowType,
    TakeFingerprints,
    TakeStoredFingerprints,
)
from dsroundtrip.worker.verifying.spill import SpillPart
from dsroundtrip.worker.verifying.totals import (
    EXTRA,
    LOST,
    MOST_DESCRIBED,
    REPEATED,
    DifferenceKey,
    HarmedRow,
    Remark,
    Totals,
    Unread,
)
from dsroundtrip_reports.text import count


def compare_unordered(passes: Passes, sides: Mapping[Side, CountedSource], how: PairingRule) -> Found:
    with contextlib.suppress(_Unsteady):
        return _UnorderedComparison(passes, sides, how, keeps=False).run()
    return _UnorderedComparison(passes, sides, how, keeps=True).run()


class _Unsteady(Exception):
    """A user's `read` gave its rows in another order the second time, so they must be kept from the first."""


class _UnorderedComparison:
    """Fingerprints all rows, pairs them, and then reads again the pairs that are not proven identical."""

    def __init__(self, passes: Passes, sides: Mapping[Side, CountedSource], how: PairingRule, keeps: bool) -> None:
        self._passes, self._sides, self._how, self._keeps = passes, sides, how, keeps
        self._folder = passes.folder
        self._found = Found()
        # The dataset's rows that are on disk, and why its first unreadable row or file is so.
        self._spilled: list[SpillPart] = []
        self._failure = Unreadable("unreadable", "an error", "")
        self._skipped: dict[Side, Unread] = {}
        self._loose: dict[Side, str] = {}
        # How many rows of each side have been read for their fingerprints.
        self._read: Counter[Side] = Counter()
        self._has_read_all = False

    def run(self) -> Found:
        try:
            return self._compare()
        except KeyboardInterrupt:
            self._passes.readers.interrupt()
            return self._reached()

    def _reached(self) -> Found:
        """Rows that were read but not yet compared are no result, so this says how far the reading came."""
        found = self._found
        if not found.lines:
            source, dataset = self._read[SOURCE], self._read[DATASET]
            doing = "paired" if self._has_read_all else "read"
            found.stopped = (
                f"The run stopped while it {doing} the rows, after reading {source:,} of the source "
                f"and {dataset:,} of the dataset."
            )
            is_whole = self._has_read_all and not any(side.breaks for side in self._sides.values())
            if is_whole and source != dataset:
                way, word = (LOST, "fewer") if source > dataset else (EXTRA, "more")
                surplus = abs(source - dataset)
                found.totals.note(way, f"the dataset has {count(surplus, f'{word} row')} than the source", surplus)
        return found

    def _compare(self) -> Found:
        with pairing(self._folder, len(self._passes.context.fields)) as pairs:
            self._take_fingerprints(pairs)
            self._passes.say("Pairing the rows")
            lines = self._folder / "leftovers.lines"
            lines.write_bytes(b"")
            leftovers = Leftovers(pairs, self._passes.context, lines)
            self._pair(pairs, leftovers)
            self._account_for_the_rest(pairs, leftovers)
            needs_spill = not self._keeps and not _ascend(self._wanted())
            if needs_spill:
                pairs.write_wanted(self._folder / "wanted", self._wanted())
        if needs_spill:
            self._set_rows_aside()
        if self._passes.readers.is_interrupted:
            raise KeyboardInterrupt
        results = self._compare_pairs()
        found = self._found
        found.totals, before = total_of(results), found.totals
        found.totals.add(leftovers.totals)
        found.totals.add(before)
        found.totals.unread |= self._skipped
        found.lines = [*results, JobResult(str(lines.with_suffix("")), 0, 0, {"lines": lines.stat().st_size})]
        if not self._passes.readers.is_interrupted:
            self._describe_spare_rows()
        return found

    def _take_fingerprints(self, pairs: Pairing) -> None:
        """Of the rows as they are stored, if all of both sides have one type. Or else of the decoded rows."""
        ended = None
        if row_type := self._shared_row_type():
            ended = self._read_both(dict.fromkeys(self._sides, TakeStoredFingerprints(row_type)))
        if ended is None or any(done.unsteady for done in ended):
            ended = self._read_both({name: TakeFingerprints(self._keeps and name == DATASET) for name in self._sides})
        self._has_read_all = True
        for name in self._sides:
            done = [one for one in ended if one.sides == (name,)]
            take_ends(done, self._sides)
            pairs.load(name, content(done, "fingerprints", FINGERPRINT_BYTES * ROWS_AT_ONCE))
            self._loose[name] = str(pairs.loose_file(name))
            if name == DATASET:
                self._spilled = _spill_parts(done) if self._keeps else []
                self._take_failure(total_of(done))

    def _shared_row_type(self) -> str:
        """The type with which the first row of each side is stored. Empty if they have none, or not the same."""
        if self._keeps or any(side.is_stream or not side.rows for side in self._sides.values()):
            return ""
        jobs = [RangeJob(ShowRowType(), {name: side.shards_of(0, 1)}, 0, 1) for name, side in self._sides.items()]
        types = set(self._passes.show(jobs))
        if self._passes.readers.is_interrupted:
            raise KeyboardInterrupt
        return types.pop() if len(types) == 1 else ""

    def _read_both(self, actions: Mapping[Side, Action]) -> list[JobResult]:
        """At once, so that a stream has the company of the other side."""
        jobs: list[RangeJob] = []
        for name, side in sorted(self._sides.items(), key=lambda item: not item[1].is_stream):
            jobs += self._passes.jobs(actions[name], {name: side}, None if side.is_stream else side.rows)
        counts = [side.expected_rows for side in self._sides.values()]
        total = None if None in counts else sum(filter(None, counts))
        ended = self._passes.run("Reading both sides", jobs, total)
        self._read.clear()
        for one in ended:
            self._read[one.sides[0]] += one.at - one.first
        if self._passes.readers.is_interrupted:
            raise KeyboardInterrupt
        return ended

    def _take_failure(self, totals: Totals) -> None:
        failures = [Unreadable(_read_failure(way.kind), way.detail, seen.message) for way, seen in totals.ways.items()]
        failures += self._sides[DATASET].breaks
        failures += [Unreadable("skipped", "", unread.message) for unread in totals.unread.values()]
        self._failure = failures[0] if failures else self._failure
        self._skipped = totals.unread
        # Which rows of the source these were is known only by position. Their places are known now.
        if self._how != "position":
            for way, seen in totals.ways.items():
                for place in seen.places:
                    self._found.totals.note(way, place)

    def _pair(self, pairs: Pairing, leftovers: Leftovers) -> None:
        if self._how == "position":
            pair_in_order(pairs)
            leftovers.add_moved()
        elif self._how == "key":
            pair_by_key(pairs)
            if pairs.has_repeats(SOURCE, pairs.fields[0]):
                self._found.notes.append("The key is not unique in the source. Rows that share one pair by content.")
        else:
            is_damaged = any(side.breaks or pairs.unreadable(name) for name, side in self._sides.items())
            pair_in_any_order(pairs, is_whole=not is_damaged)

    def _account_for_the_rest(self, pairs: Pairing, leftovers: Leftovers) -> None:
        """A source row without a partner is lost, unless it may be among the dataset's rows that cannot be read."""
        source, dataset = self._sides[SOURCE], self._sides[DATASET]
        unreadable = {side: pairs.unreadable(side) for side in self._sides}
        hidden = (
            sum(int(block["is_unreadable"].sum()) for block in pairs.spare(["loose"])) if unreadable[DATASET] else 0
        )
        unpaired = pairs.rows[SOURCE] - pairs.paired
        pairs.write_partners(self._folder / "partners", UNSEEN if hidden or dataset.breaks else NONE)
        if hidden and not dataset.breaks and unpaired > hidden:
            message = f"at least {unpaired - hidden:,} rows are missing; those that cannot be read hide which"
            self._found.totals.note(LOST, message)
        is_source_whole = not (source.breaks or unreadable[SOURCE])
        way = DifferenceKey(_read_failure(self._failure.kind), self._failure.detail, "")
        columns = ["loose", *pairs.fields[:1]] if self._how == "key" else ["loose"]
        leftovers.add_spare(columns, way, unpaired, is_source_whole)
        if leftovers.doubtful:
            self._found.unchecked.append(
                f"{leftovers.doubtful:,} rows of the dataset have no partner, which may be for that reason alone."
            )

    def _partners(self, start: int = 0, stop: int | None = None) -> Iterator[Numbers]:
        stop = self._sides[SOURCE].rows or 0 if stop is None else stop
        for at in range(start, stop, ROWS_AT_ONCE):
            yield np.fromfile(self._folder / "partners", "<i8", min(ROWS_AT_ONCE, stop - at), offset=8 * at)

    def _wanted(self, start: int = 0, stop: int | None = None) -> Iterator[Numbers]:
        """The dataset's rows that must be compared with these of the source."""
        return (own for block in self._partners(start, stop) if len(own := block[block >= 0]))

    def _set_rows_aside(self) -> None:
        dataset = self._sides[DATASET]
        jobs = self._passes.jobs(SetAside(str(self._folder / "wanted"), self._loose), {DATASET: dataset}, dataset.rows)
        self._spilled = _spill_parts(self._run("Setting rows aside", jobs, dataset.rows))

    def _run(self, doing: str, jobs: list[RangeJob], rows: int | None) -> list[JobResult]:
        results = self._passes.run(doing, jobs, rows)
        for side in (done.unsteady for done in results if done.unsteady):
            if side == DATASET and not self._keeps:
                raise _Unsteady
            raise DsroundtripError(
                f"{self._sides[side].source.name} gave other rows when it was read a second time. A source must give "
                "the same rows in the same order each time: seed what is random in it, or save it to a file."
            )
        return results

    def _compare_pairs(self) -> list[JobResult]:
        source, dataset = self._sides[SOURCE], self._sides[DATASET]
        action = ComparePairs(str(self._folder / "partners"), self._failure, self._spilled, self._loose)
        is_one_job = dataset.is_stream and not self._spilled
        jobs = self._passes.jobs(action, self._sides if is_one_job else {SOURCE: source}, source.rows)
        if not self._spilled:
            jobs = [self._with_partner_shards(job) for job in jobs]
        self._found.jobs = jobs
        return self._run("Comparing", jobs, source.rows)

    def _with_partner_shards(self, job: RangeJob) -> RangeJob:
        ends = [int(place) for block in self._wanted(job.first, job.stop) for place in (block[0], block[-1])]
        if not ends:
            return job
        return replace(job, sides={**job.sides, DATASET: self._sides[DATASET].shards_of(ends[0], ends[-1] + 1)})

    def _describe_spare_rows(self) -> None:
        """A repeated one is not shown whole, since its values are intact."""
        ways = self._found.totals.ways
        for seen in (ways[way] for way in (EXTRA, REPEATED) if way in ways):
            rows = seen.first_rows[:MOST_DESCRIBED]
            keys = self._shown(rows, only_keys=True) if self._how == "key" else [""] * len(rows)
            seen.places = []
            seen.described = [HarmedRow(row, key) for row, key in zip(rows, keys, strict=False)]
        if EXTRA in ways and (text := "".join(self._shown(ways[EXTRA].first_rows[:1], only_keys=False))):
            ways[EXTRA].example = Remark(f"{ways[EXTRA].message}: {text}")

    def _shown(self, rows: list[int], only_keys: bool) -> list[str]:
        action = ShowRow(self._spilled if self._keeps else (), self._loose, only_keys)
        dataset = self._sides[DATASET]
        jobs = [RangeJob(action, {DATASET: dataset.shards_of(row, row + 1)}, row, row + 1) for row in rows]
        return self._passes.show(jobs)


def _spill_parts(results: list[JobResult]) -> list[SpillPart]:
    return [SpillPart(done.first, done.stem) for done in results]


def _read_failure(kind: Kind | ReadFailure) -> Literal["crash", "hang", "unreadable"]:
    return kind if kind == "crash" or kind == "hang" else "unreadable"


def _ascend(blocks: Iterator[Numbers]) -> bool:
    last = -1
    for block in blocks:
        if block[0] <= last or (np.diff(block) <= 0).any():
            return False
        last = block[-1]
    return True
