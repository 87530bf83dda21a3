"""What a person would count as one fault, how bad it is, and whether they have set it aside."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from dsroundtrip.core.kinds import Kind
from dsroundtrip.core.model import Difference, Hit, smallest
from dsroundtrip.expectations import catalogue
from dsroundtrip_reports.kinds import KINDS, Severity, gravity, rank
from dsroundtrip_reports.sentences import describe


class CauseKey(NamedTuple):
    """An entry of the catalogue, or else all that one sentence describes."""

    title: str
    regression: str | None = None


def severity_of(part: Difference) -> Severity:
    return part.severity or KINDS[part.kind].severity


def cause_of(part: Difference) -> CauseKey:
    if part.regression:
        return CauseKey(catalogue.entries()[part.regression].table.title, part.regression)
    return CauseKey(describe(part.kind, part.detail, part.manner, severity_of(part)).sentence)


def is_allowed(difference: Difference, allow: Collection[str]) -> bool:
    """`allow` holds kinds, severities and entries of the catalogue."""
    return bool(allow) and all(
        part.kind in allow or severity_of(part) in allow or part.regression in allow for part in difference.split()
    )


def symptom(hit: Hit) -> tuple[Kind, str, str]:
    """A signature without its field, and with what tells two causes of it apart: the manner, or an error's words."""
    one = hit.difference
    words = re.sub(r"\d+|'[^']*'|\"[^\"]*\"", "", one.message)[:40] if one.kind in ("refused", "unreadable") else ""
    return one.kind, one.detail, words or one.manner


def badness(hit: Hit) -> tuple[bool, int, int]:
    """A sort key: what ordinary use meets comes first, and then the worst."""
    return not hit.is_ordinary, gravity(severity_of(hit.difference)), rank(hit.kind)


def leading(hits: Iterable[Hit]) -> Hit:
    """The smallest of the worst."""
    found: Sequence[Hit] = list(hits)
    worst = min(map(badness, found))
    return smallest(hit for hit in found if badness(hit) == worst)
