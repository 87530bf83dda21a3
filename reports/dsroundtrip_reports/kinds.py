"""The kinds of finding, worst first."""

from typing import NamedTuple


class Kind(NamedTuple):
    # Kinds of one tier are equally bad. A higher tier is worse.
    tier: int
    headline: str
    meaning: str


KINDS = {
    "value": Kind(7, "silent corruption", "a value came back different"),
    "lost": Kind(7, "silent data loss", "a row, key or item is missing"),
    "extra": Kind(7, "invented data", "a row, key or item was invented"),
    "shape": Kind(7, "shape changed", "an array's shape changed"),
    "crash": Kind(6, "crash", "the process died"),
    "hang": Kind(6, "hang", "the call passed its deadline"),
    "leak": Kind(6, "process leak", "the call left processes behind"),
    "unreadable": Kind(5, "unreadable", "the write succeeded and the read raised"),
    "unusable": Kind(4, "unusable", "the value is equal, but ordinary use of it fails"),
    "dtype": Kind(3, "dtype changed", "equal values came back with another dtype"),
    "type": Kind(3, "type changed", "equal values came back with another Python type"),
    "schema": Kind(3, "schema changed", "equal values were stored with another Arrow type"),
    "order": Kind(2, "order changed", "key or row order changed"),
    "refused": Kind(1, "refused", "the write raised, so nothing was silently harmed"),
}


def rank(kind: str) -> int:
    """A sort key that puts the worst first."""
    return list(KINDS).index(kind)
