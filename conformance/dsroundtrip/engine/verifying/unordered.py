"""Compares two sides whose rows need not lie in step."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.kinds import Kind, ReadFailure
from dsroundtrip.core.values.aligning import ROWS_AT_ONCE, Numbers
from dsroundtrip.core.values.pairing import pair_by_key, pair_in_any_order, pair_in_order
from dsroundtrip.engine.verifying.jobs import Done
from dsroundtrip.engine.verifying.leftovers import Leftovers
from dsroundtrip.engine.verifying.pairing import PRINT_BYTES, Pairing, pairing
from dsroundtrip.engine.verifying.passes import Found, Passes, RangeJob, content, take_ends, total_of
from dsroundtrip.engine.verifying.totals import Totals
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.steps import NONE, UNSEEN
from dsroundtrip.worker.verifying.tally import DATASET, EXTRA, LOST, REPEATED, SOURCE, DifferenceKey
from dsroundtrip_reports.text import count


def compare_unordered(passes: Passes, sides: dict[str, CountedSource], how: str) -> Found:
    with contextlib.suppress(_Unsteady):
        return _Apart(passes, sides, how, keeps=False).run()
    return _Apart(passes, sides, how, keeps=True).run()


class _Unsteady(Exception):
    """A user's `read` gave its rows in another order the second time, so they must be kept from the first."""


class _Apart:
    """Takes the prints of all rows, pairs them, and then reads again the pairs that are not proven identical."""

    def __init__(self, passes: Passes, sides: dict[str, CountedSource], how: str, keeps: bool) -> None:
        self._passes, self._sides, self._how, self._keeps = passes, sides, how, keeps
        self._folder = passes.folder
        self._found = Found()
        # The dataset's rows that are on disk, and why its first unreadable row or file is so.
        self._spilled: list[Done] = []
        self._failure: tuple[Kind | ReadFailure, str, str] = ("unreadable", "an error", "")
        self._skipped: dict[str, list[Any]] = {}
        self._loose: dict[str, str] = {}
        # How many rows of each side have been read for their prints.
        self._read: Counter[str] = Counter()
        self._has_read_all = False

    def run(self) -> Found:
        try:
            return self._compare()
        except KeyboardInterrupt:
            self._passes.readers.is_interrupted = True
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
        with pairing(self._folder, len(self._passes.shared["fields"])) as pairs:
            self._take_prints(pairs)
            self._passes.say("Pairing the rows")
            lines = self._folder / "leftovers.lines"
            lines.write_bytes(b"")
            leftovers = Leftovers(pairs, self._passes.shared["adapter"], lines)
            self._pair(pairs, leftovers)
            self._account_for_the_rest(pairs, leftovers)
            needs_spill = not self._keeps and not _ascend(self._wanted())
            if needs_spill:
                pairs.write_wanted(self._folder / "wanted", self._wanted())
        if needs_spill:
            wanted = str(self._folder / "wanted")
            self._spilled = self._pass("Setting rows aside", "set_aside", DATASET, wanted=wanted)
        if self._passes.readers.is_interrupted:
            raise KeyboardInterrupt
        results = self._compare_pairs()
        found = self._found
        found.totals, before = total_of(results), found.totals
        found.totals.add(leftovers.totals)
        found.totals.add(before)
        found.totals.unread |= self._skipped
        found.lines = [*results, Done(str(lines.with_suffix("")), 0, 0, {"lines": lines.stat().st_size})]
        if not self._passes.readers.is_interrupted:
            self._show_an_extra_row()
        return found

    def _take_prints(self, pairs: Pairing) -> None:
        """Of both sides at once, so that a stream has the company of the other."""
        jobs = {
            name: self._passes.jobs("prints", {name: side}, None if side.is_stream else side.rows)
            for name, side in sorted(self._sides.items(), key=lambda item: not item[1].is_stream)
        }
        for job in jobs[DATASET]:
            job.request["keeps"] = self._keeps
        counts = [side.expected_rows for side in self._sides.values()]
        total = None if None in counts else sum(filter(None, counts))
        ended = self._passes.run("Reading both sides", [job for own in jobs.values() for job in own], total)
        for one in ended:
            self._read[one.sides[0]] += one.at - one.first
        if self._passes.readers.is_interrupted:
            raise KeyboardInterrupt
        self._has_read_all, results = True, iter(ended)
        for name, own in jobs.items():
            done = list(itertools.islice(results, len(own)))
            take_ends(done, self._sides)
            pairs.load(name, content(done, "prints", PRINT_BYTES * ROWS_AT_ONCE))
            self._loose[name] = str(pairs.loose_file(name))
            if name == DATASET:
                self._spilled = done * self._keeps
                self._take_failure(total_of(done))

    def _take_failure(self, totals: Totals) -> None:
        failures: list[tuple[Kind | ReadFailure, str, str]] = []
        failures += [(way.kind, way.detail, seen.example["message"]) for way, seen in totals.ways.items()]
        failures += [(kind, detail, message) for kind, detail, message in self._sides[DATASET].breaks]
        failures += [("skipped", "", message) for _, _, message in totals.unread.values()]
        self._failure = failures[0] if failures else self._failure
        self._skipped = totals.unread
        # Which rows of the source these were is known only by position. Their places are known now.
        for way, seen in totals.ways.items() if self._how != "position" else ():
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
        kind, detail, _ = self._failure
        is_source_whole = not (source.breaks or unreadable[SOURCE])
        way = DifferenceKey(kind if kind == "crash" or kind == "hang" else "unreadable", detail, "")
        leftovers.add_spare(["loose", *pairs.fields[: self._how == "key"]], way, unpaired, is_source_whole)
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

    def _pass(self, doing: str, action: str, name: str, **request: Any) -> list[Done]:
        side = self._sides[name]
        return self._run(doing, self._passes.jobs(action, {name: side}, side.rows, **request), side.rows)

    def _run(self, doing: str, jobs: list[RangeJob], rows: int | None) -> list[Done]:
        for job in jobs:
            job.request["loose"] = self._loose
        results = self._passes.run(doing, jobs, rows)
        for side in (done.unsteady for done in results if done.unsteady):
            if side == DATASET and not self._keeps:
                raise _Unsteady
            raise DsroundtripError(
                f"{self._sides[side].source.name} gave other rows when it was read a second time. A source must give "
                "the same rows in the same order each time: seed what is random in it, or save it to a file."
            )
        return results

    def _compare_pairs(self) -> list[Done]:
        source, dataset = self._sides[SOURCE], self._sides[DATASET]
        kind, detail, message = self._failure
        request = {
            "partners": str(self._folder / "partners"),
            "spilled": [(done.first, done.stem) for done in self._spilled],
            "unseen": (kind, detail, message),
        }
        is_one_job = dataset.is_stream and not self._spilled
        jobs = self._passes.jobs("pairs", self._sides if is_one_job else {SOURCE: source}, source.rows, **request)
        for job in () if self._spilled else jobs:
            ends = [int(place) for block in self._wanted(*job.span) for place in (block[0], block[-1])]
            job.request["sides"] |= {DATASET: dataset.span(ends[0], ends[-1] + 1)} if ends else {}
        self._found.jobs = jobs
        return self._run("Comparing", jobs, source.rows)

    def _show_an_extra_row(self) -> None:
        """Not a repeated one, whose values are intact."""
        ways = self._found.totals.ways
        for way in ways.keys() & {EXTRA, REPEATED}:
            ways[way].places = []
        if seen := ways.get(EXTRA):
            row = seen.first_rows[0]
            spilled = [(done.first, done.stem) for done in self._spilled] if self._keeps else []
            request = {
                "action": "show",
                "sides": {DATASET: self._sides[DATASET].span(row, row + 1)},
                "spilled": spilled,
            }
            if text := b"".join(
                content(self._run("Reading", [RangeJob((row, row + 1), request)], None), "shown")
            ).decode():
                seen.example = {"message": f"{seen.example['message']}: {text}"}


def _ascend(blocks: Iterator[Numbers]) -> bool:
    last = -1
    for block in blocks:
        if block[0] <= last or (np.diff(block) <= 0).any():
            return False
        last = block[-1]
    return True
