"""Terminal lines for generated rows in the shape of a user's: each cause, with the variations that bring it about."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .causes import Cause, group, tally
from .record import Run
from .terminal_faults import Lines, advice, cause_line, evidence, heading, line, quiet, status_of
from .text import count, shown, some

_INDENT = " " * 12
# How many causes show their samples, how many more are listed, and how many variations each lists.
_IN_FULL, _IN_BRIEF, _VARIATIONS = 3, 5, 3
_SPECIAL = 3


def like_lines(run: Run, out: Path | None, room: int) -> Lines:
    causes = group(run, run.findings)
    plain, special = ([cause for cause in causes if cause.is_plain == side] for side in (True, False))
    yield from _section(run, "What would happen with a plain write and read", plain, _IN_FULL, _IN_BRIEF, out)
    in_full = int(not plain)
    yield from _section(run, "Only if you ...", special, in_full, _SPECIAL - in_full, out)


def _section(run: Run, title: str, causes: list[Cause], in_full: int, in_brief: int, out: Path | None) -> Lines:
    if not causes:
        return
    yield heading(title)
    for number, cause in enumerate(causes[: in_full + in_brief]):
        lead = cause.lead
        where = f"in {some(cause.adapters, 2)}"
        yield cause_line(lead.severity, lead.title, cause.when, where, lead.regression, status_of(run, lead))
        said = triggers(cause)
        most = _VARIATIONS if number < in_full else 1
        for index, text in enumerate(said[:most]):
            more = f"  (and {len(said) - most} more)" if index == most - 1 and said[most:] else ""
            yield line(_INDENT, ("       " if index else "with   ", "dim"), shown(text, 240), (more, "dim"))
        if number < in_full:
            yield from evidence(replace(lead, condition=""), _INDENT)
            yield from advice(run, lead, out, _INDENT)
    if rest := [cause.lead.severity for cause in causes[in_full + in_brief :]]:
        yield quiet(f"  and {count(len(rest), 'more cause')} in the report: {tally(rest)}")
    yield line()


def triggers(cause: Cause) -> list[str]:
    """`codes, labels: a longer list in a later row`. The lead's comes first."""
    fields: dict[str, list[str]] = defaultdict(list)
    for finding in (cause.lead, *(one for one in cause.findings if one.severity == cause.lead.severity)):
        for variation in finding.variations:
            fields[variation] += filter(None, [finding.field])
    return [f"{some(names)}: {variation}" if names else variation for variation, names in fields.items()]
