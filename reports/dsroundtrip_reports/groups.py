"""Groups findings into the faults that a person would count: one cause shows in many families."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from .kinds import KINDS, rank
from .record import Finding
from .text import count, some

STATUSES = ("new", "known", "allowed")


@dataclass
class Group:
    """Findings of one status that share a regression, or else an adapter, kind and detail."""

    key: tuple[str, ...]
    findings: list[Finding]

    @cached_property
    def lead(self) -> Finding:
        """The one to show: the worst, and then the quickest to read."""
        return min(
            self.findings,
            key=lambda f: (
                f.writer is not None,
                -KINDS[f.kind].tier,
                f.family != "samples",
                len(f.adapter),
                sum(len(row.text) for row in f.wrote),
            ),
        )

    @cached_property
    def cases(self) -> int:
        # One case can have findings of several kinds, and cells share their cases.
        most: dict[tuple[str, str], int] = defaultdict(int)
        for finding in self.findings:
            most[finding.adapter, finding.family] = max(most[finding.adapter, finding.family], finding.cases)
        return sum(most.values())

    @property
    def where(self) -> str:
        """`litdata, ragged-lists and 3 more families, 61 cases`."""
        adapters = some([self.lead.adapter, *(finding.adapter for finding in self.findings)], 1)
        others = len({finding.family for finding in self.findings}) - 1
        more = f" and {count(others, 'more family', 'more families')}" if others else ""
        family = "your samples" if self.lead.family == "samples" else self.lead.family
        return f"{adapters}, {family}{more}, {count(self.cases, 'case')}"

    @property
    def badness(self) -> tuple[int, int, bool, int, int]:
        lead = self.lead
        return STATUSES.index(lead.status), -KINDS[lead.kind].tier, not lead.regression, rank(lead.kind), -self.cases


def group(findings: Iterable[Finding]) -> list[Group]:
    """New before known, and then worst first."""
    members = defaultdict(list)
    for finding in findings:
        key = (finding.regression,) if finding.regression else (finding.adapter, finding.kind, finding.detail)
        members[finding.status, key].append(finding)
    return sorted((Group(key, found) for (_, key), found in members.items()), key=lambda g: g.badness)


def most_telling(groups: list[Group], limit: int) -> list[Group]:
    """The few to show, in their order. A named, serious fault explains more than an unnamed one."""

    def priority(item: Group) -> tuple[int, bool]:
        lead = item.lead
        worst_new = item is groups[0] and lead.status == "new"
        return STATUSES.index(lead.status), not (worst_new or (lead.regression and KINDS[lead.kind].tier > 3))

    return sorted(sorted(groups, key=priority)[: max(limit, 0)], key=lambda g: g.badness)


def worst(kinds: Iterable[str]) -> str | None:
    return min(kinds, key=rank, default=None)


def tally(kinds: Iterable[str]) -> str:
    """`3 value, 1 crash`, worst first."""
    counts = Counter(kinds)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in sorted(counts, key=rank))


def in_your_data(finding: Finding) -> str:
    """`rows 3, 17, field ["x"]` for a finding in the user's samples."""
    parts = []
    if finding.user_rows:
        parts.append(f"row{'s' * (len(finding.user_rows) > 1)} {some(map(str, finding.user_rows), 8)} (from 0)")
    if field := re.sub(r"^\[\d+\]", "", finding.path):
        parts.append(f"field {field}")
    return ", ".join(parts) if finding.family == "samples" else ""
