"""What a person would count as one fault."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dsroundtrip.environments.building import Environment
from dsroundtrip.known import catalogue
from dsroundtrip.model import Hit, smallest
from dsroundtrip.pool.target import Target
from dsroundtrip_reports.kinds import KINDS, rank
from dsroundtrip_reports.text import capital


class Cause(NamedTuple):
    """A regression, or else all of one kind that none explains."""

    adapter: str
    regression: str | None
    unexplained_kind: str | None


def regression_of(target: Target, hit: Hit, writer: Environment | None = None) -> str | None:
    packages, written_with = target.environment.packages, writer.packages if writer else None
    return catalogue.recognise(target.adapter, packages, hit.difference, hit.case, written_with)


def cause_of(target: Target, hit: Hit, writer: Environment | None = None) -> Cause:
    regression = regression_of(target, hit, writer)
    return Cause(target.adapter.name, regression, None if regression else hit.kind)


def symptom(hit: Hit) -> tuple[str, str, str]:
    """A signature without its field, and with what tells two causes of it apart: the manner, or an error's words."""
    one = hit.difference
    words = re.sub(r"\d+|'[^']*'|\"[^\"]*\"", "", one.message)[:40] if one.kind in ("refused", "unreadable") else ""
    return one.kind, one.detail, words or one.manner


def by_cause(hits: Iterable[tuple[Target, Hit]]) -> dict[Cause, tuple[Target, list[Hit]]]:
    groups: dict[Cause, tuple[Target, list[Hit]]] = {}
    for target, hit in hits:
        groups.setdefault(cause_of(target, hit), (target, []))[1].append(hit)
    return groups


def leading(hits: Sequence[Hit]) -> Hit:
    """The smallest of the worst kind."""
    worst = min((hit.kind for hit in hits), key=rank)
    return smallest(hit for hit in hits if hit.kind == worst)


def title(cause: Cause, details: Iterable[str]) -> str:
    if cause.regression:
        return catalogue.entries()[cause.regression].for_record().title
    distinct = sorted(set(details), key=lambda detail: (len(detail), detail))
    listed = ", ".join(distinct[:3]) + (f" and {len(distinct) - 3} more" if len(distinct) > 3 else "")
    return f"{capital(KINDS[str(cause.unexplained_kind)].meaning)} ({listed})"
