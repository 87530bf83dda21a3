"""A file that fails does not pass once it has more rows."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pytest

from dsroundtrip.core.values.extremes import Extremes
from dsroundtrip.core.values.tagged import encode
from dsroundtrip.worker.reading.picking import pick
from verdicts.stores import CHECK_ROWS

# Its route loses the rows that `is_harmed` picks.
ROUTE = """
def read_fast(path):
    return [{**row, "x": 0.0} if is_harmed(row) else row for row in read(path)]
routes = {"fast": read_fast}
"""


def rows_with(row, value, count):
    return [{"x": value if number == row else float(number % 100 + 1)} for number in range(count)]


def harm(project, value):
    project.store(f"{ROUTE}is_harmed = lambda row: row['x'] == {value}")


@pytest.mark.parametrize(
    ("row", "value", "options", "status"),
    [(1999, 50.5, (), 1), (2400, 1e300, (), 1), (2400, 50.5, (), 0), (2400, 50.5, ("--route", "fast"), 1)],
)
def test_a_route_takes_the_leading_rows_and_the_extremes_and_all_if_it_is_named(project, row, value, options, status):
    harm(project, value)
    project.rows(rows_with(row, value, 2500))
    output = project.run(*CHECK_ROWS, *options, status=status)
    assert f"row {row}" in output if status else "One that you name with --route takes every row" in output


def test_another_first_row_is_followed_by_the_extremes(project):
    project.store("""
        def before(samples):
            is_narrow = "small" in samples[0]
            return [{**row, "n": row["n"] % 65_536} if is_narrow else row for row in samples]
    """)
    rows = [{"n": 1, f"key{number % 12}": 0} for number in range(1900)]
    rows[5], rows[1800] = {"n": 1, "small": 0}, {"n": 70_000, "key0": 0}
    project.rows(rows)
    assert "70000 came back as 4464" in project.run(*CHECK_ROWS, status=1)


@pytest.mark.parametrize("options", [(), ("--route", "fast")])
def test_the_further_rows_fail_no_earlier_baseline_and_hold_a_new_one(project, options):
    project.rows(rows_with(2400, 1e300, 2500))
    gated = (*CHECK_ROWS, *options, "--baseline", "known.toml")
    routes = 'routes = ["fast"]\n' if options else ""
    project.file("known.toml", f"format = 2\nedition = 4\n{routes}")
    harm(project, 1e300)
    assert "row 2400" in project.run(*gated, status=0)
    project.run(*gated, "--update", status=0)
    project.run(*gated, "--route", "fast", status=0)
    project.store(f"{ROUTE}is_harmed = lambda row: row['x'] in (1e300, 50)")
    project.run(*gated, status=1)


ODD_AMONG_USUAL = [
    ((1, 9), 70_000),
    ((1, 9), -1),
    ((1, 9), 2**70),
    ((-9.0, 9.0), 1e-300),
    ((-9.0, 9.0), -0.0),
    ((-9.0, 0.5, 9.0), 1.1),
    ((1.0, float("inf")), float("nan")),
    (("a", "zz"), "bbb"),
    (("a", "zzz"), "b\0"),
    (("a", "zzz", "bé"), "b\U0001f600"),
    (("a", "zzz"), "b\ud800"),
    (("a", "zzz"), "b" * 70_000),
    ((b"a", b"zzz"), b"b\0"),
    (([1], [9, 9]), [5, 5, 5]),
    (([{"p": [1.0, 9.0]}],), [{"p": [1e300, 2.0]}]),
    ((np.array([1, 9]),), np.array([5, 70_000])),
    ((np.array([1.0, 9.0]),), np.array([5.0, np.nan])),
    ((np.float32(1), np.float32(9)), np.float32(1e30)),
    ((dt.date(2000, 1, 1),), dt.date(9999, 12, 31)),
    ((dt.datetime(2000, 1, 1), dt.datetime(2020, 1, 1)), dt.datetime(2010, 1, 1, microsecond=1)),
    ((dt.timedelta(1),), dt.timedelta(-1)),
    ((Decimal(1), Decimal(9), Decimal("NaN")), Decimal("5.123456789")),
    ((1, None, "a", {1: 2}), 2.5),
]


@pytest.mark.parametrize(("usual", "odd"), ODD_AMONG_USUAL, ids=range(len(ODD_AMONG_USUAL)))
def test_the_one_odd_value_is_among_a_few_extremes(usual, odd):
    extremes = Extremes()
    for number in range(700):
        extremes.add(number, encode({"x": odd if number == 600 else usual[number % len(usual)]}))
    assert 600 in extremes.rows() and len(extremes.rows()) <= len(usual) + 1


def test_a_source_past_the_limits_gives_its_leading_rows_and_extremes_too():
    picked = pick(((row, "same size") for row in rows_with(2400, 1e300, 2500)), is_large=True)
    assert picked.numbers == list(range(100))
    assert [number for number, _ in picked.more] == [*range(100, 2000), 2400]
