"""The kinds of finding and their severities, each worst first."""

from typing import Literal, NamedTuple

Severity = Literal["corrupts", "breaks", "rounds", "converts", "refuses"]


class Kind(NamedTuple):
    # Kinds of one tier are equally bad. A higher tier is worse.
    tier: int
    meaning: str
    # Unless the values show a finding to be milder.
    severity: Severity


KINDS = {
    "value": Kind(7, "a value came back different", "corrupts"),
    "lost": Kind(7, "a row, key or item is missing", "corrupts"),
    "extra": Kind(7, "a row, key or item came back that was not written", "corrupts"),
    "shape": Kind(7, "an array's shape changed", "corrupts"),
    "crash": Kind(6, "the process died", "breaks"),
    "hang": Kind(6, "the call passed its deadline", "breaks"),
    "leak": Kind(6, "the call left processes behind", "breaks"),
    "unreadable": Kind(5, "the write succeeded and the read raised", "breaks"),
    "unusable": Kind(4, "the value is equal, but ordinary use of it fails", "breaks"),
    "dtype": Kind(3, "equal values came back with another dtype", "converts"),
    "type": Kind(3, "equal values came back with another Python type", "converts"),
    "schema": Kind(3, "equal values were stored with another Arrow type", "converts"),
    "order": Kind(2, "key or row order changed", "converts"),
    "refused": Kind(1, "the write raised, so nothing was silently harmed", "refuses"),
}

SEVERITIES: dict[str, str] = {
    "corrupts": "information is gone or wrong, with no error",
    "breaks": "a crash, hang or leak, or data that cannot be read or used",
    "rounds": "precision is lost",
    "converts": "the same information comes back in another form",
    "refuses": "the write raises, so nothing is silently harmed",
}
# The severities that cost data or a run.
HARMFUL = ("corrupts", "breaks", "rounds")


def rank(kind: str) -> int:
    """A sort key that puts the worst first."""
    return list(KINDS).index(kind)


def gravity(severity: str) -> int:
    """The same for severities."""
    return list(SEVERITIES).index(severity)
