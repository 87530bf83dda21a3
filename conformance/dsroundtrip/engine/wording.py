"""A difference, in one line."""

from collections.abc import Sequence

from dsroundtrip.cases.model import IN_CHUNKS, Case
from dsroundtrip.cases.structure import skeleton, traits
from dsroundtrip.cell.outcome import rows_to_show
from dsroundtrip.engine.expectation import Hit
from dsroundtrip.pool.lane import Observation
from dsroundtrip.values.literal import literal, shortened
from dsroundtrip_reports.record import Row
from dsroundtrip_strategies._orders import size

_VERBS = {"refused": "the write raised", "unreadable": "the read raised"}


def row_number(case: Case, row: int) -> int:
    """In the user's own numbering, where the samples are theirs."""
    return case.origins[row] if case.origins and row < len(case.origins) else row


def written_rows(hit: Hit) -> list[Row]:
    case = hit.observation.case
    focus = hit.fault["places"][0][0] if "places" in hit.fault else len(case.samples) - 1
    rows = rows_to_show(len(case.samples), focus)
    return [Row(row_number(case, row), shortened(literal(case.samples[row]), 240)) for row in rows]


def path(hit: Hit) -> str:
    case = hit.observation.case
    if "places" in hit.fault:
        row, within = hit.fault["places"][0]
        return f"[{row_number(case, row)}]{within}"
    # An error names no place, but shrinking may have left one field.
    fields = {key for row in case.samples[:10] if type(row) is dict for key in row}
    if case.origins and len(fields) == 1 and len(case.samples) <= 2:
        return f"[{max(case.origins)}][{literal(fields.pop())}]"
    return ""


def message(hit: Hit) -> str:
    fault = hit.fault
    if "places" not in fault:
        is_error = fault["aspect"] in ("write", "read", "use")
        verb = _VERBS.get(hit.kind, f"the {fault['routes'][0]} probe raised")
        return f"{verb} {fault['message']}" if is_error else str(fault["message"])
    row, within = fault["places"][0]
    place = f"row {row_number(hit.observation.case, row)}" + (f", {within}" if within else "")
    expected, actual = fault["expected"], fault["actual"]
    if fault["aspect"] == "row order":
        return f"{place} came back in position {actual}"
    if fault["aspect"] == "members":
        return f"{place}: {expected} came back as {actual}"
    if hit.kind in ("lost", "extra"):
        return f"{place} is missing" if hit.kind == "lost" else f"{place} was never written, and came back as {actual}"
    if hit.kind in ("type", "dtype", "schema") and " -> " in fault["detail"]:
        expected, actual = fault["detail"].split(" -> ")
    noun = {"shape": "shape ", "order": "keys ", "dtype": "dtype " if " -> " in fault["detail"] else ""}.get(
        hit.kind, ""
    )
    return f"{place}: {noun}{expected} came back as {actual}"


def condition(hit: Hit, observations: Sequence[Observation]) -> str:
    """Whether the orders of this hit's example differ in having its kind of fault."""
    failing, passing = [], []
    for seen in observations:
        # Only where its route ran can a case be said to pass.
        if any(fault["kind"] == hit.kind for fault in seen.faults):
            failing.append(seen.case)
        elif hit.fault["routes"][0] in seen.routes and not seen.case.order.endswith(IN_CHUNKS):
            passing.append(seen.case)
    if not passing:
        return ""
    firsts = [case.samples[0] for case in failing if not case.order.endswith(IN_CHUNKS)]
    if not firsts:
        return "only across chunk boundaries"
    if any(case.samples[0] in firsts for case in passing):
        return "only in some orders"
    bad, good = ([size(skeleton(row)) for row in rows] for rows in (firsts, [case.samples[0] for case in passing]))
    none_first = [{"has-None" in traits([row]) for row in rows} for rows in (firsts, [c.samples[0] for c in passing])]
    if none_first in ([{True}, {False}], [{False}, {True}]):
        return f"only when a sample {'with' if True in none_first[0] else 'without'} None is first"
    if max(bad) < min(good) or min(bad) > max(good):
        return f"only when the {'shortest' if max(bad) < min(good) else 'longest'} sample is first"
    return "depends on which sample is first"
