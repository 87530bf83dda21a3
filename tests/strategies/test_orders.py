"""The first-sample orders."""

import numpy as np
from hypothesis import given, settings

from dsroundtrip_strategies import orders, samples

SEEDED = settings(derandomize=True, database=None, max_examples=50, deadline=None)


@SEEDED
@given(samples("ragged-lists", "none-fields", "keys-missing", "arrays-varying-shape"))
def test_each_sample_goes_first_and_no_order_repeats(rows):
    numbers = {id(row): number for number, row in enumerate(rows)}
    found = [tuple(numbers[id(row)] for row in ordered) for ordered in orders(rows).values()]
    given_order = tuple(range(len(rows)))
    assert found[0] == given_order
    assert {tuple(sorted(order)) for order in found} == {given_order}
    assert {order[0] for order in found} == set(given_order)
    assert len(set(found)) == len(found) <= len(rows) + 3


def test_the_orders_of_three_lists():
    assert orders([[1], [1, 2], []]) == {
        "as given": [[1], [1, 2], []],
        "shortest first": [[], [1], [1, 2]],
        "longest first": [[1, 2], [1], []],
        "row 1 first": [[1, 2], [], [1]],
    }


def test_a_gap_inside_a_long_sample_goes_first():
    rows = [{"x": [1, 2]}, {"x": [1, 2, 3, None]}, {"x": [1]}, {"x": [1, 2, 3, 4, 5]}]
    assert orders(rows)["empty first"][0] is rows[1]


def test_an_array_is_as_long_as_its_elements():
    rows = [np.ones(3), np.ones((2, 2)), np.ones(1)]
    assert [row.size for row in orders(rows)["longest first"]] == [4, 3, 1]


def test_in_a_long_list_one_sample_of_each_layout_goes_first():
    rows = [{"x": 1.5 if number in (40, 70) else number} for number in range(100)]
    assert {name: ordered[0] for name, ordered in orders(rows).items()} == {
        "as given": {"x": 0},
        "row 40 first": {"x": 1.5},
    }


def test_too_few_samples_to_reorder():
    assert orders([]) == {"as given": []}
    assert orders([{"x": 1}]) == {"as given": [{"x": 1}]}
