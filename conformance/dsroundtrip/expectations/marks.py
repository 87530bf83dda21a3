"""A mark measures how much of one signature some cases have. Marks are what is compared, and what a baseline holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from dsroundtrip.core.model import Hit, Signature, digest

# The detail of a mark that a format 1 baseline holds, which covers a whole kind.
FORMAT_1 = "(format 1)"
# The kinds that can get worse in the same place, since what is read there is not what was written.
READ_KINDS = ("value", "extra", "shape", "order")


class BaselineEntry(NamedTuple):
    """None stands for what varies from run to run, and so matches anything."""

    # How many values are wrong. A failure of a whole case counts as one.
    count_wrong: int | None
    # Fingerprints of the orders, routes and places that fail, and of what was read there.
    where: str | None
    read: str | None = ""
    # Only a mark that was measured in this run has these two: see `core.model.Difference`.
    rows: int = 0
    distance: float = 0


Marks = Mapping[Signature, BaselineEntry]


def by_signature(hits: Iterable[Hit], key: Callable[[Signature], Signature]) -> dict[Signature, list[Hit]]:
    groups = defaultdict(list)
    for hit in hits:
        groups[key(hit.difference.signature)].append(hit)
    return groups


def mark_of(hits: Sequence[Hit]) -> BaselineEntry:
    """For hits of one signature."""
    each = [(hit.case.order, route, hit.difference) for hit in hits for route in hit.difference.routes]
    places = [(order, route, one.where) for order, route, one in each]
    reads = [(order, route, one.read) for order, route, one in each]
    is_placed, repeats = (all(item[2] is not None for item in items) for items in (places, reads))
    return BaselineEntry(
        sum(one.count or 1 for _, _, one in each) if repeats and is_placed else None,
        digest(sorted(places), 5) if is_placed else None,
        None if not repeats else digest(sorted(reads), 5) if any(item[2] for item in reads) else "",
        sum(one.rows for _, _, one in each),
        sum(one.distance for _, _, one in each),
    )


def format_1_mark_of(hits: Sequence[Hit]) -> BaselineEntry:
    """For hits of one kind, exactly as the release that wrote format 1 took it."""
    orders: dict[str, dict[object, tuple[str, set[str], int]]] = defaultdict(dict)
    for hit in hits:
        one = hit.difference
        # It listed the deaths of a process one by one, and joined the routes of all else.
        is_death = one.kind in ("crash", "hang") and one.detail not in ("exit", "out of memory")
        key = one if is_death else (one.detail, one.checksum)
        orders[hit.case.order].setdefault(key, (one.detail, set(), one.checksum))[1].update(one.routes)
    listed = [
        (order, sorted((detail, sorted(routes), checksum) for detail, routes, checksum in found.values()))
        for order, found in orders.items()
    ]
    return BaselineEntry(len(orders), digest(sorted(listed), 5))
