"""Which passes a run takes. One is enough, unless it shows that the two sides may be out of step."""

from collections.abc import Mapping
from dataclasses import replace

from dsroundtrip.core.pairing.rule import DATASET, ENOUGH_STRANGERS, SOURCE, Side
from dsroundtrip.engine.verifying.passes import Found, PairingRule, Passes, take_ends, total_of
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.actions import (
    CompareByPosition,
    ReadAlone,
)


def read_alone(passes: Passes, dataset: CountedSource, writes_rows: bool = False) -> Found:
    jobs = passes.jobs(ReadAlone(writes_rows), {DATASET: dataset}, dataset.rows)
    results = passes.run("Reading", jobs, dataset.expected_rows)
    take_ends(results, {DATASET: dataset})
    return Found(total_of(results), results)


def compare(passes: Passes, source: CountedSource, dataset: CountedSource, how: PairingRule) -> Found:
    """Sides that were not counted are counted afterwards."""
    sides: dict[Side, CountedSource] = {SOURCE: source, DATASET: dataset}
    any_order = how != "position"
    is_worth_trying = not (any_order and (source.is_stream or dataset.is_stream))  # A stream may be slow to open.
    if is_worth_trying and (found := _in_step(passes, sides, any_order)) is not None:
        return found
    if passes.readers.is_interrupted:
        raise KeyboardInterrupt
    from dsroundtrip.engine.verifying.unordered import compare_unordered  # It brings DuckDB, which is slow to import.

    return compare_unordered(passes, sides, how)


def _in_step(passes: Passes, sides: Mapping[Side, CountedSource], any_order: bool) -> Found | None:
    """None where a side has more rows than the other, or where rows may have met the wrong partners.

    In `any_order`, each row that differs at all may have a better partner.
    """
    counts = {side.rows for side in sides.values()}
    if len(counts - {None}) > 1 or any(side.breaks for side in sides.values()):
        return None
    rows = None if None in counts else sides[SOURCE].rows
    jobs = [replace(job, is_wary=True) for job in passes.jobs(CompareByPosition(any_order), sides, rows)]
    results = passes.run("Comparing", jobs, sides[SOURCE].expected_rows)
    totals = total_of(results)
    if any_order and totals.unread:
        return None
    ends = (end for done in results for end in done.ends.values())
    if totals.strangers >= ENOUGH_STRANGERS or any(end.has_more or end.broken for end in ends):
        return None
    take_ends(results, sides)
    return Found(totals, results, jobs)
