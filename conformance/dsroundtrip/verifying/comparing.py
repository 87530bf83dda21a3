"""Which passes a run takes. By position that is one, unless it shows that the two sides are out of step."""

from dsroundtrip.cell.verifying.tally import DATASET, SOURCE
from dsroundtrip.sources.sides import Side
from dsroundtrip.verifying.passes import Found, Passes, take_ends, total_of


def read_alone(passes: Passes, dataset: Side) -> Found:
    results = passes.run("Reading", passes.jobs("alone", {DATASET: dataset}, dataset.rows), dataset.expected_rows)
    take_ends(results, {DATASET: dataset})
    return Found(total_of(results), results)


def compare(passes: Passes, source: Side, dataset: Side, how: str) -> Found:
    """`how` is "position", "key" or "unordered". Sides that were not counted are counted afterwards."""
    sides = {SOURCE: source, DATASET: dataset}
    if how == "position" and (found := _in_step(passes, sides)) is not None:
        return found
    from dsroundtrip.verifying.apart import compare_apart  # It brings DuckDB, which is slow to import.

    return compare_apart(passes, sides, how)


def _in_step(passes: Passes, sides: dict[str, Side]) -> Found | None:
    """None where a side has more rows than the other, or where rows seem to have met the wrong partners."""
    counts = {side.rows for side in sides.values()}
    if len(counts - {None}) > 1 or any(side.breaks for side in sides.values()):
        return None
    rows = None if None in counts else sides[SOURCE].rows
    results = passes.run(
        "Comparing", passes.jobs("by_position", sides, rows, is_wary=True), sides[SOURCE].expected_rows
    )
    totals = total_of(results)
    if totals.rows["strangers"] > 1 or any(any(end) for done in results for end in done.ends.values()):
        return None
    take_ends(results, sides)
    return Found(totals, results)
