"""The jobs that the host gives a runner. Each takes a range of rows, in steps of about half a second.

A step's request has the job, the row that it is `at`, and the `sizes` that its files had after the last step. So after
a death, the next runner does only that step again.
"""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from dsroundtrip.core.values.literal import show
from dsroundtrip.core.values.meanings import Meanings
from dsroundtrip.core.values.pairing import ENOUGH_STRANGERS
from dsroundtrip.worker.reading.batches import Batch, Shard, Unreadable
from dsroundtrip.worker.reading.cursor import OPEN, Cursor, Death
from dsroundtrip.worker.stage import StageFile
from dsroundtrip.worker.verifying import spill
from dsroundtrip.worker.verifying.fast_equality import spelled
from dsroundtrip.worker.verifying.fingerprints import loose_print, prints
from dsroundtrip.worker.verifying.tally import DATASET, LOST, SOURCE, DifferenceKey, Tally, touched

# In place of a source row's partner in the dataset: it is proven identical, has none, or may be among unreadable rows.
SAME, NONE, UNSEEN = -1, -2, -3
MISFIT = DifferenceKey("lost", "values", "")
# Opening may take so many deadlines, since a user's code may first have to fetch its data.
_DEADLINES_TO_OPEN = 20
_STEP_SECONDS = 0.5
_WINDOW = 4096
_UNWANTED = object()


class Unsteady(Exception):
    """A side gave another row than when it was read before."""


class Watch:
    """Tells the host what a reader is doing. Unless it is careful, only often enough to meet the deadline."""

    def __init__(self, stage: StageFile, deadline: float, is_careful: bool = False) -> None:
        self._stage, self._deadline, self._is_careful = stage, deadline, is_careful
        self._due = 0.0

    def __call__(self, side: str, row: int, phase: str) -> None:
        now = time.monotonic()
        if self._is_careful or phase == OPEN or now > self._due:
            seconds = self._deadline * (_DEADLINES_TO_OPEN if phase == OPEN else 1)
            self._stage.enter(f"{side} {row}", phase, seconds)
            self._due = 0 if phase == OPEN else now + min(0.1, self._deadline / 10)


class Steps:
    """One runner's. It keeps its place in each side from step to step, and from job to job."""

    def __init__(self, stage: StageFile) -> None:
        self._stage = stage
        self._cursors = {SOURCE: Cursor([]), DATASET: Cursor([])}
        self._stem = ""
        self._job: dict[str, Any] = {}
        self._files: dict[str, BinaryIO] = {}
        self._sizes: dict[str, int] = {}
        self._tally = Tally("", (), ())
        self._spill = spill.Spill([])
        self._misfits: tuple[Shard | None, set[int]] = (None, set())

    def take(
        self, job: dict[str, Any], at: int, sizes: dict[str, int], deaths: dict[str, list[Any]], is_careful: bool
    ) -> dict[str, Any]:
        """A careful step reads one row at a time, so that a death names its row."""
        if job["stem"] != self._stem:
            self._start(job)
        watch = Watch(self._stage, job["deadline"], is_careful)
        for side, cursor in self._cursors.items():
            cursor.watch, cursor.is_careful = functools.partial(watch, side), is_careful
            cursor.deaths = [Death(*death) for death in deaths.get(side, ())]
        action: Callable[[int, int], int | None] = getattr(self, f"_{job['action']}")
        stop, until = job["stop"] if job["stop"] is not None else 1 << 62, time.monotonic() + _STEP_SECONDS
        self._sizes, self._files = dict(sizes), {}
        reply: dict[str, Any] = {"has_ended": False}
        try:
            while (
                at < stop
                and time.monotonic() < until
                and not (job.get("is_wary") and self._tally.strangers >= ENOUGH_STRANGERS)
            ):
                if (reached := action(at, stop)) is None:
                    reply = {"has_ended": True, "ends": self._ends(at)}
                    break
                at = reached
            self._file("lines").write("".join(self._tally.lines).encode())
            for number, lines in enumerate(self._tally.gathered.values()):
                self._file(f"way-{number}").write("".join(lines).encode())
        except Unsteady as error:
            reply = {"has_ended": True, "unsteady": str(error)}
        finally:
            self._tally.lines = []
            self._tally.gathered = {way: [] for way in self._tally.gathered}
            for name, file in self._files.items():
                self._sizes[name] = file.tell()
                file.close()
        return {**reply, "at": at, "sizes": self._sizes, "tally": self._tally.report()}

    def _start(self, job: dict[str, Any]) -> None:
        self._stem, self._job = job["stem"], job
        for side, (first, shards) in job["sides"].items():
            self._cursors[side].aim([Shard(**shard) for shard in shards], first)
        self._tally = Tally(job["adapter"], job["fields"], job["text_sides"])
        self._tally.meanings = Meanings.of(job["meanings"])
        self._tally.gathered = {DifferenceKey(*way): [] for way in job.get("gather", ())}
        self._spill = spill.Spill(job.get("spilled") or [])
        if job["action"] in ("by_position", "pairs") and job["like"]:
            like = Shard(**job["like"])
            module = like.module
            self._tally.coercions = getattr(module, "coercions_of", lambda _: getattr(module, "coercions", ()))(like)
            self._tally.stored = functools.cache(lambda: getattr(module, "stored_schema", lambda _: None)(like))

    def _file(self, name: str) -> BinaryIO:
        if name not in self._files:
            size = self._sizes.get(name)
            file = self._files[name] = open(f"{self._stem}.{name}", "wb" if size is None else "r+b")  # noqa: SIM115
            file.truncate(file.seek(size or 0))
        return self._files[name]

    def _ends(self, at: int) -> dict[str, Any]:
        """For each side: whether it has more rows, and why it broke off."""
        cursors = {side: self._cursors[side] for side in self._job["sides"]}
        return {
            side: [cursor.batch_at(at) is not None, list(vars(cursor.broken).values()) if cursor.broken else []]
            for side, cursor in cursors.items()
        }

    def _rows(self, side: str, at: int, stop: int) -> list[Any] | None:
        cursor = self._cursors[side]
        batch = cursor.batch_at(at)
        return None if batch is None else cursor.decode(batch.part(0, stop - at), at)

    def _alone(self, at: int, stop: int) -> int | None:
        """Read the dataset's rows, with nothing to compare them to."""
        if (rows := self._rows(DATASET, at, stop)) is None:
            return None
        shard, first = self._cursors[DATASET].shard_and_first(at)
        if self._misfits[0] is not shard:
            self._misfits = shard, {first + row for row in getattr(shard.module, "misfits", lambda _: ())(shard)}
        is_plain = spelled(rows) is not None
        for number, row in enumerate(rows, at):
            failure = row if type(row) is Unreadable else None if is_plain else touched(row)
            if failure is not None:
                self._tally.unreadable(DATASET, failure, number, number)
                continue
            self._tally.compared += 1
            if number in self._misfits[1]:
                message = f"row {number} holds fewer values than the first row"
                self._tally.add(MISFIT, number, message)
        return at + len(rows)

    def _by_position(self, at: int, stop: int) -> int | None:
        source, dataset = self._cursors[SOURCE], self._cursors[DATASET]
        if (ours := source.batch_at(at)) is None or (theirs := dataset.batch_at(at)) is None:
            return None
        count = min(len(ours), len(theirs), stop - at)
        ours, theirs = ours.part(0, count), theirs.part(0, count)
        doubtful = [range(count)] if source.is_careful else ours.doubtful(theirs)
        self._tally.compared += count - sum(map(len, doubtful))
        for span in _joined(doubtful):
            numbers = range(at + span.start, at + span.stop)
            wrote = source.decode(ours.part(span.start, span.stop), numbers.start)
            read = dataset.decode(theirs.part(span.start, span.stop), numbers.start)
            self._tally.compare(numbers, wrote, read, numbers)
        if self._job["any_order"] and self._tally.lines:
            self._tally.strangers = ENOUGH_STRANGERS
        return at + count

    def _prints(self, at: int, stop: int) -> int | None:
        (side,) = self._job["sides"]
        if (rows := self._rows(side, at, stop)) is None:
            return None
        fields, has_text = self._job["fields"], bool(self._job["text_sides"])
        self._file("prints").write(b"".join([prints(row, fields, has_text) for row in rows]))
        for number, row in enumerate(rows, at):
            if type(row) is Unreadable:
                self._tally.unreadable(side, row, number, number)
        if self._job.get("keeps"):
            self._keep(rows)
        return at + len(rows)

    def _keep(self, rows: Sequence[Any]) -> None:
        blobs, entries = self._file("rows"), self._file("entries")
        for row in rows:
            start = blobs.tell()
            entries.write(spill.ENTRY.pack(start, 0 if row is _UNWANTED else blobs.write(spill.pickled(row))))

    def _set_aside(self, at: int, stop: int) -> int | None:
        """Spill the dataset's rows that are `wanted`."""
        wanted = np.fromfile(self._job["wanted"], bool, min(stop - at, _WINDOW), offset=at)
        if not wanted[0]:
            count = int(wanted.argmax()) or len(wanted)
            self._file("entries").write(bytes(spill.ENTRY.size * count))
            return at + count
        rows = self._again(DATASET, (at + np.flatnonzero(wanted)).tolist())
        self._keep([rows.get(number, _UNWANTED) for number in range(at, max(rows) + 1)])
        return max(rows) + 1

    def _pairs(self, at: int, stop: int) -> int | None:
        """Compare each source row with its partner."""
        partners = np.fromfile(self._job["partners"], "<i8", min(stop - at, _WINDOW), offset=8 * at)
        wanted = np.flatnonzero(partners != SAME)
        place_of = dict(zip((at + wanted).tolist(), partners[wanted].tolist()))
        wrote = self._again(SOURCE, list(place_of)) if place_of else {}
        pairs = [(number, place_of[number]) for number in wrote]
        for run in self._with_partners(pairs):
            numbers, places, read = zip(*run)
            if places[0] >= 0:
                self._tally.compare(numbers, [wrote[number] for number in numbers], list(read), places)
            elif type(wrote[numbers[0]]) is Unreadable:
                self._tally.unreadable(SOURCE, wrote[numbers[0]], numbers[0], 0)
            elif places[0] == NONE:
                message = f"row {numbers[0]} is missing; it held {show(wrote[numbers[0]], 120)}"
                self._tally.add(LOST, numbers[0], message, wrote[numbers[0]])
            else:
                kind, detail, message = self._job["unseen"]
                self._tally.unseen(Unreadable(kind, detail, message), numbers[0])
        reached = at + len(partners) if len(wrote) == len(place_of) else max(wrote) + 1
        self._tally.compared += reached - at - len(wrote)
        return reached

    def _with_partners(self, pairs: list[tuple[int, int]]) -> Iterator[list[tuple[int, int, Any]]]:
        """In runs that are in memory together. A row without a partner is a run of its own."""
        done = 0
        while done < len(pairs):
            number, place = pairs[done]
            if place < 0 or self._job.get("spilled"):
                run = [(number, place, self._spill.row(place) if place >= 0 else None)]
            else:
                end = next((end for end in range(done, len(pairs)) if pairs[end][1] < 0), len(pairs))
                rows = self._again(DATASET, [place for _, place in pairs[done:end]])
                run = [(number, place, rows[place]) for number, place in pairs[done : done + len(rows)]]
            yield run
            done += len(run)

    def _again(self, side: str, numbers: list[int]) -> dict[int, Any]:
        """Of these rows, which ascend, those that lie in the first one's batch."""
        cursor, first = self._cursors[side], numbers[0]
        batch: Batch | None = cursor.batch_at(first)
        if batch is None:
            raise Unsteady(side)
        within = [number for number in numbers[: len(batch)] if number < first + len(batch)]
        rows = cursor.decode(batch.part(0, within[-1] + 1 - first), first)
        if cursor.shard_and_first(first)[0].rows is None:  # A user's code need not give the same rows twice.
            before = np.fromfile(self._job["loose"][side], "<u8", len(rows), offset=8 * first)
            if before.tobytes() != b"".join(loose_print(row, bool(self._job["text_sides"])) for row in rows):
                raise Unsteady(side)
        return {number: rows[number - first] for number in within}

    def _show(self, at: int, stop: int) -> int | None:
        with contextlib.suppress(Unsteady):
            row = self._spill.row(at) if self._job.get("spilled") else self._again(DATASET, [at])[at]
            self._file("shown").write(show(row, 120).encode(errors="backslashreplace"))
        return stop


def _joined(spans: list[range]) -> list[range]:
    joined: list[range] = []
    for span in spans:
        is_next = bool(joined) and joined[-1].stop == span.start
        joined.append(range(joined.pop().start, span.stop) if is_next else span)
    return joined
