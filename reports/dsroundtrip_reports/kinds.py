"""The kinds of finding and their severities, each worst first."""

from typing import Literal, NamedTuple

Severity = Literal["corrupts", "breaks", "rounds", "converts", "refuses"]


class Kind(NamedTuple):
    # Kinds of one tier are equally bad. A higher tier is worse.
    tier: int
    headline: str
    meaning: str
    # Unless the values show a finding to be milder.
    severity: Severity


KINDS = {
    "value": Kind(7, "changed value", "a value came back different", "corrupts"),
    "lost": Kind(7, "lost data", "a row, key or item is missing", "corrupts"),
    "extra": Kind(7, "added data", "a row, key or item came back that was not written", "corrupts"),
    "shape": Kind(7, "changed shape", "an array's shape changed", "corrupts"),
    "crash": Kind(6, "crash", "the process died", "breaks"),
    "hang": Kind(6, "hang", "the call passed its deadline", "breaks"),
    "leak": Kind(6, "process leak", "the call left processes behind", "breaks"),
    "unreadable": Kind(5, "unreadable", "the write succeeded and the read raised", "breaks"),
    "unusable": Kind(4, "unusable", "the value is equal, but ordinary use of it fails", "breaks"),
    "dtype": Kind(3, "changed dtype", "equal values came back with another dtype", "converts"),
    "type": Kind(3, "changed type", "equal values came back with another Python type", "converts"),
    "schema": Kind(3, "changed schema", "equal values were stored with another Arrow type", "converts"),
    "order": Kind(2, "changed order", "key or row order changed", "converts"),
    "refused": Kind(1, "refused", "the write raised, so nothing was silently harmed", "refuses"),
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
