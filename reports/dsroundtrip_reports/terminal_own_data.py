"""Terminal lines for a user's own rows."""

from pathlib import Path

from .causes import Cause, tally
from .harmed import FILE
from .kinds import HARMFUL
from .own_data import Standing, field_line, in_fields, sections, tables
from .record import Run
from .terminal_faults import Lines, advice, cause_line, evidence, heading, line, quiet, remedy_of, status_of, style_of
from .text import count, shown
from .verdict import versions

_MOST_FIELDS = 30
_NAMES_WIDTH = 34
# How many causes each section shows.
_AS_GIVEN, _REORDERED, _SPECIAL = 3, 2, 3


def own_data_lines(run: Run, out: Path | None, room: int) -> Lines:
    """`room` is how many lines there are for several adapters. One alone has all its fields shown."""
    given, reordered, special = sections(run)
    alone = len({result.adapter for result in run.results}) == 1
    scale = 2 if alone else 1
    causes = [
        *_section(run, "Why, in the order given", given, _AS_GIVEN * scale, out, True),
        *_section(run, "Only if another row comes first", reordered, _REORDERED * scale, out, alone),
        *_section(run, "Only if you ...", special, _SPECIAL * scale, out, alone),
    ]
    if run.harmed and out is not None:
        causes.append(quiet(f"Every row that differs, counted from 0: {out / FILE}"))
    cells, found = {cell.name: cell for cell in run.cells}, tables(run)
    for (source, cell), standings in found.items():
        named = f"{source}; {versions(cells[cell])}" if len(run.sources) > 1 else versions(cells[cell])
        yield heading("With a plain write and read, best first", named)
        yield from _table(run, standings, _MOST_FIELDS if alone else (room - len(causes) - 1) // len(found) - 1)
    yield from (line(), *causes)


def _table(run: Run, standings: list[Standing], room: int) -> Lines:
    """Each row shows its worst field. The lines that are left go to harm, and then to the best adapters."""
    names = [shown(", ".join(one.adapters), 1000) for one in standings]
    width = max((len(name) for name in names if len(name) <= _NAMES_WIDTH), default=0)
    room -= len(standings) + sum(len(name) > width for name in names)
    more = [(one, finding) for one in standings for finding in one.findings[1:]]
    more = sorted(more, key=lambda pair: pair[1].severity not in HARMFUL)[: max(room, 0)]
    for name, standing in zip(names, standings, strict=True):
        found = standing.findings[: 1 + sum(one is standing for one, _ in more)]
        texts = [line((f"{it.severity:10}", style_of(it.severity)), shown(field_line(run, it), 160)) for it in found]
        if rest := standing.findings[len(found) :]:
            texts[-1].append(f"  (and {len(rest):,} more: {tally(one.severity for one in rest)})", "dim")
        if not found or standing.state == "not checked":
            texts.insert(0, line((standing.words, "green" if standing.is_intact else "red")))
        if len(name) > width:
            yield line("  ", name)
        for number, text in enumerate(texts):
            yield line(f"  {'' if number or len(name) > width else name:{width}}  ") + text


def _section(run: Run, title: str, causes: list[Cause], room: int, out: Path | None, in_full: bool) -> Lines:
    if not causes:
        return
    rest = [cause.lead.severity for cause in causes[room:]]
    yield heading(title, f"and {count(len(rest), 'more cause')} in the report: {tally(rest)}" if rest else "")
    for number, cause in enumerate(causes[:room]):
        lead = cause.lead
        such_as = "" if in_full or lead.first_row is None else f"such as row {lead.first_row}"
        notes = (in_fields(cause), lead.regression, such_as)
        yield cause_line(lead.severity, lead.title, cause.when, *notes, status_of(run, lead))
        if in_full:
            yield from evidence(lead, " " * 12)
            # A script's name holds a hash where a run has several cells.
            yield from advice(run, lead, out if run.command == "check" and not number else None, " " * 12)
        elif not number and (remedy := remedy_of(run, lead)):
            yield line(" " * 12, ("remedy: ", "cyan"), shown(remedy, 600))
