"""Compare the rows that were written with the rows that came back."""

from __future__ import annotations

import bisect
import collections
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from dsroundtrip.values.compare import Comparison, Expectations
from dsroundtrip.values.differences import Absent, Differences
from dsroundtrip.values.likeness import Walk, likeness
from dsroundtrip.values.pictures import is_image
from dsroundtrip.values.tagged import DescriptionError, encode

ROW_PROMISES = ("ordered", "unordered", "subset")
_MOST_CANDIDATES = 50


def compare_rows(
    wrote: list[Any], read: list[Any], promise: str = "ordered", expectations: Expectations | None = None
) -> Differences:
    """`promise` says which rows the route returns: all in order, all in any order, or some, each at most once."""
    expectations = expectations or Expectations()
    if promise == "ordered" and len(wrote) == len(read):
        found = _compare_pairs(wrote, read, ((row, row) for row in range(len(wrote))), expectations)
        wrong_rows = {path[0] for one in found.found.values() for path in (one.paths[0], [one.last_row])}
        # Rows that have only changed places make at least two places wrong.
        if not found.harmed or len(wrong_rows) < 2 or not same_rows(wrote, read):
            return found
    pairs = (promise == "ordered" and _pair_in_order(wrote, read)) or _pair_equal_rows(wrote, read)
    if len(pairs) < len(wrote) and any(_holds_an_image(wrote[row]) for row in range(len(wrote)) if row not in pairs):
        pairs = _with_lookalikes(wrote, read, pairs, expectations)
    in_order = list(pairs.values()) == sorted(pairs.values())
    unread = [row for row in range(len(wrote)) if row not in pairs]
    strangers = sorted(set(range(len(read))) - set(pairs.values()))
    # A second copy of a true row was invented. Any other stranger is taken for a missing row, changed.
    true_rows = {likeness(row, False) for row in wrote} if strangers else set()
    pairs.update(zip(unread, (row for row in strangers if likeness(read[row], False) not in true_rows)))

    found = _compare_pairs(wrote, read, sorted(pairs.items()), expectations)
    found.read_row = None
    if promise != "subset":
        for row in unread:
            if row not in pairs:
                found.add("lost", "row", "rows", (row,), wrote[row])
    for row in sorted(set(strangers) - set(pairs.values())):
        found.read_row = row
        found.add("extra", "row", "rows", (row,), Absent, read[row])
    if promise == "ordered" and not in_order:
        moved = next(row for row, place in pairs.items() if row != place)
        found.read_row = pairs[moved]
        found.add("order", "rows", "row order", (moved,), moved, pairs[moved])
        ranked = zip(sorted(pairs.items()), sorted(pairs.values()))
        for part in found.found["order", "rows", ""].parts.values():
            part.harmed = {"": [row for (row, place), due in ranked if place != due]}
    return found


def same_rows(some: list[Any], others: list[Any], subset: bool = False) -> bool:
    """Whether `some` holds the values of `others`, or a part of them, in any order."""
    unpaired = collections.Counter(likeness(row, False) for row in others)
    for key in (likeness(row, False) for row in some):
        if not unpaired[key]:
            return False
        unpaired[key] -= 1
    return subset or len(some) == len(others)


def _compare_pairs(
    wrote: list[Any], read: list[Any], pairs: Iterable[tuple[int, int]], expectations: Expectations
) -> Differences:
    found = Differences()
    comparison = Comparison(expectations, found)
    for row, read_row in pairs:
        found.read_row = read_row
        comparison.values(wrote[row], read[read_row], (row,))
    return found


def _description(row: Any) -> Hashable:
    try:
        return repr(encode(row))
    except DescriptionError:
        return likeness(row, True)


# Closest twins first, so that 1 does not take the place of True, nor an empty array that of one of another shape.
_TWIN_KEYS: tuple[Callable[[Any], Hashable], ...] = (
    _description,
    lambda row: likeness(row, True),
    lambda row: likeness(row, False),
)


def _pair_in_order(wrote: list[Any], read: list[Any]) -> dict[int, int]:
    """The pairs if rows were only left out, or only added. Among equal rows, another pairing looks like a move."""
    shorter, longer = (read, wrote) if len(read) < len(wrote) else (wrote, read)
    for key in _TWIN_KEYS:
        rest = enumerate(map(key, longer))
        places = []
        for wanted in map(key, shorter):
            place = next((place for place, candidate in rest if candidate == wanted), None)
            if place is None:
                break
            places.append(place)
        else:
            return dict(enumerate(places)) if shorter is wrote else {row: place for place, row in enumerate(places)}
    return {}


def _holds_an_image(value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(map(_holds_an_image, value.values() if isinstance(value, dict) else value))
    return is_image(value)


def _with_lookalikes(
    wrote: list[Any], read: list[Any], pairs: dict[int, int], expectations: Expectations
) -> dict[int, int]:
    """An intact image may come back as an array, or through a lossy codec, and so under no key of its own.

    Among the rows that agree in all else, those that are nearest in brightness are tried first.
    """

    def blurred(row: Any) -> tuple[Hashable, float]:
        walk = Walk()
        walk.brightness = []
        return likeness(row, False, walk), sum(walk.brightness)

    free: dict[Hashable, list[tuple[float, int]]] = collections.defaultdict(list)
    for place in set(range(len(read))) - set(pairs.values()):
        key, brightness = blurred(read[place])
        bisect.insort(free[key], (brightness, place))
    pairs, changed = dict(pairs), []
    for row in [row for row in range(len(wrote)) if row not in pairs]:
        key, own = blurred(wrote[row])
        nearest = sorted((abs(brightness - own), place, brightness) for brightness, place in free[key])
        for _, place, brightness in nearest[:_MOST_CANDIDATES]:
            if not _compare_pairs(wrote, read, [(row, place)], expectations).harmed:
                pairs[row] = place
                free[key].remove((brightness, place))
                break
        else:
            changed.append((row, key, own))
    for row, key, own in changed:
        if free[key]:
            free[key].remove(twin := min(free[key], key=lambda one: abs(one[0] - own)))
            pairs[row] = twin[1]
    return dict(sorted(pairs.items()))


def _pair_equal_rows(wrote: list[Any], read: list[Any]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for key in _TWIN_KEYS:
        taken = set(pairs.values())
        places: dict[Hashable, collections.deque[int]] = collections.defaultdict(collections.deque)
        for place, row in enumerate(read):
            if place not in taken:
                places[key(row)].append(place)
        for number, row in enumerate(wrote):
            if places and number not in pairs and (free := places.get(key(row))):
                pairs[number] = free.popleft()
    return dict(sorted(pairs.items()))
