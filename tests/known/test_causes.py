"""`bump` and `sweep` count a fault as a person would."""

from pathlib import Path

from dsroundtrip.cases.orders import in_every_order
from dsroundtrip.environments.building import CellSpec, Environment
from dsroundtrip.known.causes import by_cause, leading, title
from dsroundtrip.model import Difference, Hit, Outcome
from dsroundtrip.pool.target import Target
from dsroundtrip.registry import BUILTIN
from dsroundtrip.values.tagged import encode

PANDAS = Target(BUILTIN["pandas"], [Environment(CellSpec("cell"), Path(), "3.11.0", {"pandas": "3.1.2"})], "stamp")


def hit(kind, detail, values):
    example = in_every_order("samples", [encode({"x": value}) for value in values], {}, position=0)
    difference = Difference(kind, detail, "value", ["default"])
    return Hit(example, Outcome(example.cases[0], [difference], ["default"]), difference)


def test_the_kinds_of_one_regression_are_one_cause_that_its_worst_leads():
    widened, rounded = hit("type", "int -> float", [1, None]), hit("value", "int -> float", [2**53 + 1, None])
    ((cause, (_, hits)),) = by_cause([(PANDAS, widened), (PANDAS, rounded)]).items()
    assert cause.regression == "pandas-none-to-nan"
    assert leading(hits) is rounded


def test_unexplained_kinds_stay_apart():
    groups = by_cause([(PANDAS, hit("type", "set -> list", [{1}])), (PANDAS, hit("lost", "row", [1]))])
    assert [title(cause, [one.difference.detail for one in hits]) for cause, (_, hits) in groups.items()] == [
        "Equal values came back with another Python type (set -> list)",
        "A row, key or item is missing (row)",
    ]
