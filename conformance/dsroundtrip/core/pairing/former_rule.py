"""How rows were paired before edition 5. It only translates for baselines of that time, and no report sees it."""

from __future__ import annotations

import collections
from collections.abc import Callable, Hashable
from typing import Any

from dsroundtrip.core.pairing.in_memory import TWIN_KEYS, lookalikes
from dsroundtrip.core.values.equality_keys import equality_key


def former_pairs(
    wrote: list[Any], read: list[Any], is_ordered: bool, is_intact: Callable[[int, int], bool]
) -> tuple[dict[int, int], list[int]]:
    """Each written row's partner, and the one row that stood for any other order."""
    pairs = (is_ordered and _pair_in_order(wrote, read)) or _pair_equal_rows(wrote, read)

    def free() -> tuple[list[int], list[int]]:
        return [row for row in range(len(wrote)) if row not in pairs], sorted({*range(len(read))} - {*pairs.values()})

    pairs = dict(sorted({**pairs, **lookalikes(wrote, read, *free(), is_intact)}.items()))
    is_in_order = not is_ordered or list(pairs.values()) == sorted(pairs.values())
    moved = [] if is_in_order else [next(row for row, place in pairs.items() if row != place)]
    unread, strangers = free()
    true_rows = {equality_key(row, False) for row in wrote} if strangers else set()
    pairs.update(zip(unread, (row for row in strangers if equality_key(read[row], False) not in true_rows)))
    return dict(sorted(pairs.items())), moved


def _pair_in_order(wrote: list[Any], read: list[Any]) -> dict[int, int]:
    """The pairs if rows were only left out, or only added. Among equal rows, another pairing looks like a move."""
    shorter, longer = (read, wrote) if len(read) < len(wrote) else (wrote, read)
    for key in TWIN_KEYS.values():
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


def _pair_equal_rows(wrote: list[Any], read: list[Any]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for key in TWIN_KEYS.values():
        taken = set(pairs.values())
        places: dict[Hashable, collections.deque[int]] = collections.defaultdict(collections.deque)
        for place, row in enumerate(read):
            if place not in taken:
                places[key(row)].append(place)
        for number, row in enumerate(wrote):
            if places and number not in pairs and (free := places.get(key(row))):
                pairs[number] = free.popleft()
    return dict(sorted(pairs.items()))
