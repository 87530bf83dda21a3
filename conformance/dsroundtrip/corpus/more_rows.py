"""Where a user has too many rows for every route and every order, these cases take as many as a smaller file would.

They are the leading rows, and those with each layout and each field's extremes. So adding rows to a file hides nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dsroundtrip.core.model import DEFAULT_ONLY, REACH, Example, UserCase
from dsroundtrip.core.values.extremes import Extremes
from dsroundtrip.core.values.tagged import Node
from dsroundtrip.corpus.user_data import MOST_ROWS_ON_EVERY_ROUTE, ROWS_IN_ALL_ORDERS

# Since this edition, these cases run, and a route that the user names takes every row.
MORE_ROWS_SINCE = 5
LEADING_AND_EXTREME = "leading and extreme rows"


def more_rows(examples: Sequence[Example], unpicked: Mapping[int, Node]) -> list[Example]:
    """`examples` are those of `user_data.examples_of`. `unpicked` are further rows of their source, by number."""
    given, *reordered = (case for example in examples for case in example.cases if isinstance(case, UserCase))
    is_large = given.reach == DEFAULT_ONLY or bool(unpicked)
    if not is_large and all(len(case.samples) == len(given.samples) for case in reordered):
        return []
    rows = dict(zip(given.origins, given.samples, strict=True)) | dict(unpicked)
    numbers, finder = sorted(rows), Extremes()
    for number in numbers:
        finder.add(number, rows[number])
    extremes = list(finder.rows())
    firsts = [case.origins[0] for case in reordered if case.origins[0] != numbers[0]]

    def with_first(first: int, most: int, order: str, reach: int) -> UserCase:
        others = sorted({*numbers[:most], *firsts, *extremes[:most]} - {first})
        origins = [first, *others]
        samples = [rows[number] for number in origins]
        return replace(given, samples=samples, origins=origins, order=order, reach=reach, edition=MORE_ROWS_SINCE)

    most = min(ROWS_IN_ALL_ORDERS // (len(firsts) + 1), MOST_ROWS_ON_EVERY_ROUTE)
    cases = [with_first(first, most, f"row {first} first", REACH["all"]) for first in firsts]
    if is_large:
        cases.insert(0, with_first(numbers[0], MOST_ROWS_ON_EVERY_ROUTE, LEADING_AND_EXTREME, REACH["few"]))
    return [replace(examples[0], id=f"{examples[0].id}m", cases=cases)]
