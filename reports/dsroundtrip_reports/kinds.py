"""The kinds of finding and their severities, each worst first."""

from typing import Literal, NamedTuple

Kind = Literal[
    "value",
    "lost",
    "extra",
    "shape",
    "crash",
    "hang",
    "leak",
    "unreadable",
    "unusable",
    "dtype",
    "type",
    "schema",
    "order",
    "refused",
]
Severity = Literal["corrupts", "breaks", "rounds", "converts", "refuses"]


class KindFacts(NamedTuple):
    # Kinds of one tier are equally bad. A higher tier is worse.
    tier: int
    meaning: str
    # Unless the values show a finding to be milder.
    severity: Severity


KINDS: dict[Kind, KindFacts] = {
    "value": KindFacts(7, "a value came back different", "corrupts"),
    "lost": KindFacts(7, "a row, key or item is missing", "corrupts"),
    "extra": KindFacts(7, "a row, key or item came back that was not written", "corrupts"),
    "shape": KindFacts(7, "an array's shape changed", "corrupts"),
    "crash": KindFacts(6, "the process died", "breaks"),
    "hang": KindFacts(6, "the call passed its deadline", "breaks"),
    "leak": KindFacts(6, "the call left processes behind", "breaks"),
    "unreadable": KindFacts(5, "the write succeeded and the read raised", "breaks"),
    "unusable": KindFacts(4, "the value is equal, but ordinary use of it fails", "breaks"),
    "dtype": KindFacts(3, "equal values came back with another dtype", "converts"),
    "type": KindFacts(3, "equal values came back with another Python type", "converts"),
    "schema": KindFacts(3, "equal values were stored with another Arrow type", "converts"),
    "order": KindFacts(2, "key or row order changed", "converts"),
    "refused": KindFacts(1, "the write raised, so nothing was silently harmed", "refuses"),
}

SEVERITIES: dict[Severity, str] = {
    "corrupts": "information is gone or wrong, with no error",
    "breaks": "a crash, hang or leak, or data that cannot be read or used",
    "rounds": "precision is lost",
    "converts": "the same information comes back in another form",
    "refuses": "the write raises, so nothing is silently harmed",
}
# The severities that cost data or a run.
HARMFUL: tuple[Severity, ...] = ("corrupts", "breaks", "rounds")


def rank(kind: Kind) -> int:
    """A sort key that puts the worst first."""
    return list(KINDS).index(kind)


def gravity(severity: Severity) -> int:
    """The same for severities."""
    return list(SEVERITIES).index(severity)
