"""Terminal lines for a run of the corpus: by library and cause, ordinary use first."""

from collections import Counter
from pathlib import Path

from .answer import PLAIN, what_is_safe
from .causes import Cause, group, owner_and_releases, owners, tally
from .record import Run
from .terminal_faults import Lines, advice, cause_line, evidence, heading, line, quiet, status_of
from .text import count, shown, some

# A run that fails shows this many causes with their samples, and more where no report holds the rest.
_IN_FULL = 3
_IN_FULL_WITHOUT_A_REPORT = 12
_LEAST_ROOM = 12


def cause_lines(run: Run, out: Path | None, room: int) -> Lines:
    """`room` is how many lines there are for a run that has nothing new."""
    causes = group(run, run.findings)
    new = [cause for cause in causes if cause.lead.status == "new"]
    listed = new or causes
    names = [name for name in owners(run, listed) if not new or any(cause.owner == name for cause in new)]
    plain, special = ([cause for cause in listed if cause.is_plain == side] for side in (True, False))
    # Each owner has a heading, what is safe, and a count of the rest. So has special use, and each ends in a blank.
    room = max(room - 3 * len(names) - 5, _LEAST_ROOM)
    chosen = _fairly(special, room // 4)
    chosen += _fairly(plain, room - len(chosen))
    full = [cause for cause in new if cause in chosen][: _IN_FULL_WITHOUT_A_REPORT if out is None else _IN_FULL]

    def listing(own: list[Cause]) -> Lines:
        for cause in (cause for cause in own if cause in chosen):
            lead, where = cause.lead, f"in {some(cause.adapters, 2)}" if cause.adapters != [cause.owner] else ""
            notes = (
                (lead.regression, where, cause.versions, status_of(run, lead)) if new else (cause.versions or where,)
            )
            allowed = "allowed" if lead.status == "allowed" else ""
            yield cause_line(lead.severity, lead.title, cause.when, *notes, allowed)
            if cause in full:
                yield from (*evidence(lead, " " * 12), *advice(run, lead, out, " " * 12))
        if rest := [cause.lead.severity for cause in own if cause not in chosen]:
            yield quiet(f"  and {count(len(rest), 'more cause')} in the report: {tally(rest)}")

    for name in names:
        own, safe = [cause for cause in plain if cause.owner == name], what_is_safe(run, name)
        if own or safe:
            yield heading(owner_and_releases(run, name), PLAIN.lower())
            if safe:
                yield line("  ", (f"{'safe':10}", "green"), shown(safe))
            yield from listing(own)
    if names:
        yield line()
    if special:
        yield from (heading("Only if you ..."), *listing(special), line())
    if new and len(new) < len(causes):
        yield from (quiet(f"The report also has {count(len(causes) - len(new), 'known or allowed cause')}."), line())


def _fairly(causes: list[Cause], room: int) -> list[Cause]:
    """Harm comes first. Each library shows its worst, and then has room by how much harm it does."""
    totals = Counter(cause.owner for cause in causes if cause.is_harmful)
    seen: Counter[str] = Counter()

    def turn(cause: Cause) -> tuple[bool, float]:
        seen[cause.owner] += 1
        return not cause.is_harmful, (seen[cause.owner] - 1) / max(totals[cause.owner], 1)

    return sorted(causes, key=turn)[:room]
