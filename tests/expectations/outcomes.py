"""Outcomes made in this process by the real comparison, for the tests of what judges them."""

from dataclasses import replace

from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.model import Difference, Example, Outcome, SamplesCase
from dsroundtrip.core.values.tagged import encode
from dsroundtrip.expectations.compare import Place
from dsroundtrip.worker.adapter import Adapter
from dsroundtrip.worker.outcome_builder import OutcomeBuilder

ROWS = [{"x": 1.1, "y": "abcd"}, {"x": 2.2, "y": "efgh"}]
CASE = SamplesCase("family", [encode(row) for row in ROWS], routes=["default", "side"])
EXAMPLE = Example("family", "one", [CASE])
PLACE = Place("cell", "store", "family", "one")
MISSING = object()


def read(route="default", **columns):
    """The differences when these columns come back in place of those of ROWS."""
    rows = [{**row, **{name: column[number] for name, column in columns.items()}} for number, row in enumerate(ROWS)]
    rows = [{name: item for name, item in row.items() if item is not MISSING} for row in rows]
    builder = OutcomeBuilder(Adapter(None, False, {}, {}, None, None, (), "all", False))
    builder.add(route, compare_rows(ROWS, rows), rows)
    return builder.differences


def failure(kind, detail="Error", route="default"):
    return [Difference(kind, detail, kind, [route], "it failed")]


def varying(differences, **checksums):
    return [replace(one, **{"read": None, **checksums}) for one in differences]


def outcome(differences, case=CASE, **more):
    """A failure of the default route keeps the others from running."""
    seen = Outcome(case, differences, case.routes, **more)
    return seen if seen.came_back else replace(seen, routes=["default"])
