"""Carries out a job, in steps of about half a second.

Each `TakeStep` says all that the job has done so far. So after a death, the next runner does only that step again.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from dsroundtrip.core.comparison.intended import NOTHING_INTENDED
from dsroundtrip.core.kinds import ReaderPhase
from dsroundtrip.core.pairing.rule import DATASET, ENOUGH_STRANGERS, SOURCE, Side
from dsroundtrip.core.values.literal import show
from dsroundtrip.worker.protocol import Request, Runner
from dsroundtrip.worker.reading.batches import Batch, Shard, Unreadable, load_reader
from dsroundtrip.worker.reading.cursor import Cursor, Death
from dsroundtrip.worker.stage import StageFile
from dsroundtrip.worker.verifying import spill
from dsroundtrip.worker.verifying.actions import (
    NONE,
    SAME,
    CheckIds,
    CompareByPosition,
    ComparePairs,
    JobContext,
    JobFile,
    LooseFiles,
    RangeJob,
    ReadAlone,
    SetAside,
    ShowRow,
    ShowRowType,
    TakeFingerprints,
    TakeStoredFingerprints,
)
from dsroundtrip.worker.verifying.fast_equality import spelled
from dsroundtrip.worker.verifying.fingerprints import Forms, NotAsStored, loose_fingerprint, packed_fingerprints, typed
from dsroundtrip.worker.verifying.roundings import likenesses
from dsroundtrip.worker.verifying.tally import Tally, key_text, touched
from dsroundtrip.worker.verifying.totals import LOST, MISFIT, WRONG_INDEX, Totals
from dsroundtrip.worker.verifying.vocabulary import check_ids

# Opening may take so many deadlines, since a user's code may first have to fetch its data.
DEADLINES_TO_OPEN = 20
_STEP_SECONDS = 0.5
_WINDOW = 4096
_FIRST_ROWS = 16
_UNWANTED = object()


class Unsteady(Exception):
    """A side gave another row than when it was read before."""

    def __init__(self, side: Side) -> None:
        self.side = side


class Watch:
    """Tells the host what a reader is doing. Unless it is careful, only often enough to meet the deadline."""

    def __init__(self, stage: StageFile, deadline: float, is_careful: bool = False) -> None:
        self._stage, self._deadline, self._is_careful = stage, deadline, is_careful
        self._due = 0.0

    def __call__(self, side: Side | None, row: int, phase: ReaderPhase) -> None:
        now = time.monotonic()
        if self._is_careful or phase == "open" or now > self._due:
            seconds = self._deadline * (DEADLINES_TO_OPEN if phase == "open" else 1)
            self._stage.enter("", phase, seconds, side, row)
            self._due = 0 if phase == "open" else now + min(0.1, self._deadline / 10)


class SideEnd(NamedTuple):
    """The state of one side, where a job ran out of rows."""

    has_more: bool
    broken: Unreadable | None


@dataclass(frozen=True)
class StepReport:
    # The row that the next step starts at, and the length of each file.
    at: int
    sizes: dict[JobFile, int]
    totals: Totals
    # Either of these ends the job: a side has no more rows, or gave others than when it was read before.
    ends: dict[Side, SideEnd]
    unsteady: Side | None


@dataclass(frozen=True)
class TakeStep(Request[StepReport]):
    context: JobContext
    job: RangeJob
    # The names of the job's files start with this.
    stem: str
    # As the last step left them.
    at: int
    sizes: Mapping[JobFile, int]
    deaths: Mapping[Side, Sequence[Death]]
    # Read one row at a time, so that a death names its row.
    is_careful: bool

    def answer(self, runner: Runner) -> StepReport:
        return runner.state(_Stepper).take(self)


class _Stepper:
    """One runner's. It keeps its place in each side from step to step, and from job to job."""

    def __init__(self, stage: StageFile) -> None:
        self._stage = stage
        self._cursors: dict[Side, Cursor] = {SOURCE: Cursor([]), DATASET: Cursor([])}
        self._job: _RunningJob | None = None

    def take(self, step: TakeStep) -> StepReport:
        if self._job is None or self._job.stem != step.stem:
            self._job = _RunningJob(step.context, step.job, step.stem, self._cursors)
        watch = Watch(self._stage, step.context.deadline, step.is_careful)
        for side, cursor in self._cursors.items():
            cursor.watch, cursor.is_careful = functools.partial(watch, side), step.is_careful
            cursor.deaths = list(step.deaths.get(side, ()))
        return self._job.go_on(step.at, step.sizes)


class _RunningJob:
    def __init__(self, context: JobContext, job: RangeJob, stem: str, cursors: Mapping[Side, Cursor]) -> None:
        self.stem = stem
        self._context, self._job, self._cursors = context, job, cursors
        for side, (first, shards) in job.sides.items():
            cursors[side].aim(shards, first)
        self._files: dict[JobFile, BinaryIO] = {}
        self._sizes: dict[JobFile, int] = {}
        self._misfits: tuple[Shard | None, set[int]] = (None, set())
        self._spill = spill.Spill(job.action.spilled if isinstance(job.action, (ComparePairs, ShowRow)) else ())
        self._tally = Tally(context.adapter, context.fields, context.text_sides)
        # A key pairs rounded rows by itself, and sooner.
        rounded = context.intended if context.key is None else NOTHING_INTENDED
        self._forms = Forms.of(bool(context.text_sides), context.meanings, rounded)
        self._tally.meanings, self._tally.forms = context.meanings, self._forms
        self._tally.intended = context.intended
        self._tally.key, self._tally.files = context.key, context.files
        self._tally.gathered = {way: bytearray() for way in job.gather}
        if isinstance(job.action, (CompareByPosition, ComparePairs)) and (shard := context.typical_shard):
            reader = load_reader(shard.reader)
            self._tally.coercions = reader.coercions(shard)
            self._tally.stored = functools.cache(lambda: reader.stored_schema(shard))

    def go_on(self, at: int, sizes: Mapping[JobFile, int]) -> StepReport:
        job, tally = self._job, self._tally
        stop, until = job.stop if job.stop is not None else 1 << 62, time.monotonic() + _STEP_SECONDS
        self._sizes, self._files = dict(sizes), {}
        ends: dict[Side, SideEnd] = {}
        unsteady = None
        try:
            while at < stop and time.monotonic() < until:
                if job.is_wary and tally.totals.strangers >= ENOUGH_STRANGERS:
                    break
                if (reached := self._act(at, stop)) is None:
                    ends = {side: self._end_of(side, at) for side in job.sides}
                    break
                at = reached
            self._file("lines").write("".join(tally.lines).encode())
            for number, specimens in enumerate(tally.gathered.values()):
                self._file(number).write(specimens)
        except Unsteady as error:
            unsteady = error.side
        finally:
            tally.lines = []
            tally.gathered = {way: bytearray() for way in tally.gathered}
            for name, file in self._files.items():
                self._sizes[name] = file.tell()
                file.close()
        return StepReport(at, self._sizes, tally.report(), ends, unsteady)

    def _act(self, at: int, stop: int) -> int | None:
        """Takes about a batch of rows. Returns the number of the next row, or None where a side has no more."""
        action = self._job.action
        if isinstance(action, ReadAlone):
            return self._read_alone(action, at, stop)
        if isinstance(action, CheckIds):
            return self._check_ids(action, at, stop)
        if isinstance(action, CompareByPosition):
            return self._compare_by_position(action, at, stop)
        if isinstance(action, TakeFingerprints):
            return self._take_fingerprints(action, at, stop)
        if isinstance(action, ShowRowType):
            return self._show_row_type(at, stop)
        if isinstance(action, TakeStoredFingerprints):
            return self._take_stored_fingerprints(action, at, stop)
        if isinstance(action, SetAside):
            return self._set_aside(action, at, stop)
        if isinstance(action, ComparePairs):
            return self._compare_pairs(action, at, stop)
        return self._show(action, at, stop)

    def _file(self, name: JobFile) -> BinaryIO:
        if name not in self._files:
            size = self._sizes.get(name)
            file = self._files[name] = open(f"{self.stem}.{name}", "wb" if size is None else "r+b")  # noqa: SIM115
            file.truncate(file.seek(size or 0))
        return self._files[name]

    def _end_of(self, side: Side, at: int) -> SideEnd:
        cursor = self._cursors[side]
        has_more = cursor.batch_at(at) is not None
        return SideEnd(has_more, cursor.broken)

    def _rows(self, side: Side, at: int, stop: int) -> list[Any] | None:
        cursor = self._cursors[side]
        batch = cursor.batch_at(at)
        return None if batch is None else cursor.decode(batch.part(0, stop - at), at)

    def _read_alone(self, action: ReadAlone, at: int, stop: int) -> int | None:
        if (rows := self._rows(DATASET, at, stop)) is None:
            return None
        if action.writes_rows:
            self._file("rows").write(b"".join([row for row in rows if type(row) is not Unreadable]))
        shard, first = self._cursors[DATASET].shard_and_first(at)
        # Once a row has been read, the shard's file is at hand.
        if self._misfits[0] is not shard and any(type(row) is not Unreadable for row in rows):
            reader = load_reader(shard.reader)
            self._misfits = shard, {first + row for row in reader.misfits(shard)}
            for flaw in reader.flaws(shard):
                self._tally.note(WRONG_INDEX, flaw, flaw)
        is_plain = spelled(rows) is not None
        for number, row in enumerate(rows, at):
            failure = row if type(row) is Unreadable else None if is_plain else touched(row)
            if failure is not None:
                self._tally.unreadable(DATASET, failure, number, number)
                continue
            self._tally.totals.compared += 1
            if number in self._misfits[1]:
                message = f"row {number} holds fewer values than the first row"
                self._tally.add(MISFIT, number, message, self._context.files[DATASET].holding(number))
        return at + len(rows)

    def _check_ids(self, action: CheckIds, at: int, stop: int) -> int | None:
        cursor = self._cursors[DATASET]
        if (batch := cursor.batch_at(at)) is None:
            return None
        batch = batch.part(0, stop - at)
        cursor.watch(at, "decode")
        check_ids(action, batch, at, self._context.files[DATASET].holding(at), self._tally)
        return at + len(batch)

    def _compare_by_position(self, action: CompareByPosition, at: int, stop: int) -> int | None:
        source, dataset = self._cursors[SOURCE], self._cursors[DATASET]
        if (ours := source.batch_at(at)) is None or (theirs := dataset.batch_at(at)) is None:
            return None
        # A job starts with few rows, since comparing the wrong partners is slow, and a few of them show that they are.
        count = min(len(ours), len(theirs), stop - at, max(8 * (at - self._job.first), _FIRST_ROWS))
        ours, theirs = ours.part(0, count), theirs.part(0, count)
        doubtful = [range(count)] if source.is_careful else ours.doubtful(theirs)
        self._tally.totals.compared += count - sum(map(len, doubtful))
        for span in _joined(doubtful):
            self._compare_batches(ours.part(span.start, span.stop), theirs.part(span.start, span.stop), at + span.start)
        if action.any_order and self._tally.lines:
            self._tally.totals.strangers = ENOUGH_STRANGERS
        return at + count

    def _compare_batches(self, ours: Batch, theirs: Batch, at: int) -> None:
        source, dataset, numbers = self._cursors[SOURCE], self._cursors[DATASET], range(at, at + len(ours))

        def pair(number: int) -> tuple[Any, Any]:
            (wrote,) = source.decode(ours.part(number - at, number - at + 1), number)
            (read,) = dataset.decode(theirs.part(number - at, number - at + 1), number)
            return wrote, read

        if source.is_careful or (rounded := likenesses(ours, theirs, self._context.intended)) is None:
            return self._tally.compare(numbers, source.decode(ours, at), dataset.decode(theirs, at), numbers)
        for number, likeness in zip(numbers, rounded):
            self._tally.compare_like(number, likeness, functools.partial(pair, number))

    def _take_fingerprints(self, action: TakeFingerprints, at: int, stop: int) -> int | None:
        (side,) = self._job.sides
        if (rows := self._rows(side, at, stop)) is None:
            return None
        fields, forms = self._context.fields, self._forms
        self._file("fingerprints").write(b"".join([packed_fingerprints(row, fields, forms) for row in rows]))
        for number, row in enumerate(rows, at):
            if type(row) is Unreadable:
                self._tally.unreadable(side, row, number, number)
        if action.keeps_rows:
            self._keep(rows)
        return at + len(rows)

    def _show_row_type(self, at: int, stop: int) -> int:
        (side,) = self._job.sides
        with contextlib.suppress(NotAsStored):
            self._file("shown").write(typed(self._cursors[side].batch_at(at)).row_type().encode())
        return stop

    def _take_stored_fingerprints(self, action: TakeStoredFingerprints, at: int, stop: int) -> int:
        (side,) = self._job.sides
        cursor = self._cursors[side]
        # After a death, only the library's own decoding can show that a row is to blame.
        if cursor.is_careful or (batch := cursor.batch_at(at)) is None:
            raise Unsteady(side)
        batch = batch.part(0, stop - at)
        cursor.watch(at, "decode")
        with contextlib.suppress(NotAsStored):
            if typed(batch).row_type() == action.row_type:
                self._file("fingerprints").write(typed(batch).fingerprints(self._context.fields))
                return at + len(batch)
        raise Unsteady(side)

    def _keep(self, rows: Sequence[Any]) -> None:
        blobs, entries = self._file("rows"), self._file("entries")
        for row in rows:
            start = blobs.tell()
            entries.write(spill.ENTRY.pack(start, 0 if row is _UNWANTED else blobs.write(spill.pickled(row))))

    def _set_aside(self, action: SetAside, at: int, stop: int) -> int:
        wanted = np.fromfile(action.wanted, bool, min(stop - at, _WINDOW), offset=at)
        if not wanted[0]:
            count = int(wanted.argmax()) or len(wanted)
            self._file("entries").write(bytes(spill.ENTRY.size * count))
            return at + count
        rows = self._read_again(DATASET, (at + np.flatnonzero(wanted)).tolist(), action.loose)
        self._keep([rows.get(number, _UNWANTED) for number in range(at, max(rows) + 1)])
        return max(rows) + 1

    def _compare_pairs(self, action: ComparePairs, at: int, stop: int) -> int:
        partners = np.fromfile(action.partners, "<i8", min(stop - at, _WINDOW), offset=8 * at)
        wanted = np.flatnonzero(partners != SAME)
        place_of = dict(zip((at + wanted).tolist(), partners[wanted].tolist()))
        wrote = self._read_again(SOURCE, list(place_of), action.loose) if place_of else {}
        pairs = [(number, place_of[number]) for number in wrote]
        for run in self._with_partners(action, pairs):
            numbers, places, read = zip(*run)
            if places[0] >= 0:
                self._tally.compare(numbers, [wrote[number] for number in numbers], list(read), places)
            elif type(wrote[numbers[0]]) is Unreadable:
                self._tally.unreadable(SOURCE, wrote[numbers[0]], numbers[0], 0)
            elif places[0] == NONE:
                message = f"row {numbers[0]} is missing; it held {show(wrote[numbers[0]], 120)}"
                file = self._context.files[SOURCE].holding(numbers[0])
                self._tally.add(LOST, numbers[0], message, file, wrote[numbers[0]])
            else:
                self._tally.unseen(action.unseen, numbers[0])
        reached = at + len(partners) if len(wrote) == len(place_of) else max(wrote) + 1
        self._tally.totals.compared += reached - at - len(wrote)
        return reached

    def _with_partners(
        self, action: ComparePairs, pairs: list[tuple[int, int]]
    ) -> Iterator[list[tuple[int, int, Any]]]:
        """In runs that are in memory together. A row without a partner is a run of its own."""
        done = 0
        while done < len(pairs):
            number, place = pairs[done]
            if place < 0 or action.spilled:
                run = [(number, place, self._spill.row(place) if place >= 0 else None)]
            else:
                end = next((end for end in range(done, len(pairs)) if pairs[end][1] < 0), len(pairs))
                rows = self._read_again(DATASET, [place for _, place in pairs[done:end]], action.loose)
                run = [(number, place, rows[place]) for number, place in pairs[done : done + len(rows)]]
            yield run
            done += len(run)

    def _read_again(self, side: Side, numbers: list[int], loose: LooseFiles) -> dict[int, Any]:
        """Of these rows, which ascend, those that lie in the first one's batch."""
        cursor, first = self._cursors[side], numbers[0]
        batch: Batch | None = cursor.batch_at(first)
        if batch is None:
            raise Unsteady(side)
        within = [number for number in numbers[: len(batch)] if number < first + len(batch)]
        rows = cursor.decode(batch.part(0, within[-1] + 1 - first), first)
        if cursor.shard_and_first(first)[0].rows is None:  # A user's code need not give the same rows twice.
            before = np.fromfile(loose[side], "<u8", len(rows), offset=8 * first)
            if before.tobytes() != b"".join(loose_fingerprint(row, self._forms) for row in rows):
                raise Unsteady(side)
        return {number: rows[number - first] for number in within}

    def _show(self, action: ShowRow, at: int, stop: int) -> int:
        with contextlib.suppress(Unsteady):
            row = self._spill.row(at) if action.spilled else self._read_again(DATASET, [at], action.loose)[at]
            text = key_text(row, self._context.key) if action.only_its_key else show(row, 120)
            self._file("shown").write(text.encode(errors="backslashreplace"))
        return stop


def _joined(spans: list[range]) -> list[range]:
    joined: list[range] = []
    for span in spans:
        is_next = bool(joined) and joined[-1].stop == span.start
        joined.append(range(joined.pop().start, span.stop) if is_next else span)
    return joined
