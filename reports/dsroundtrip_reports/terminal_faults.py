"""Terminal lines for one fault. All text passes through `line`, so none of it is read as markup or as an escape."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from .groups import Group, in_your_data
from .kinds import KINDS
from .record import Finding, Row, Run
from .text import count, shown, visible

# Values are cut to about this. Paths and commands never are.
WIDTH = 108

Lines = Iterator[Text]


def line(*parts: str | tuple[str, str]) -> Text:
    """A line from plain strings and (string, style) pairs."""
    text = Text()
    for part in parts:
        words, style = (part, "") if isinstance(part, str) else part
        text.append(visible(words), style)
    return text


def quiet(words: str) -> Text:
    return line((shown(words, 600), "dim"))


def kind_style(kind: str) -> str:
    tier = KINDS[kind].tier
    return "red" if tier >= 5 else "yellow" if tier >= 2 else "blue"


def headline(kind: str, loud: bool = True) -> tuple[str, str]:
    words = KINDS[kind].headline
    return (words.upper(), f"bold {kind_style(kind)}") if loud else (words, kind_style(kind))


def _status(run: Run, finding: Finding) -> tuple[str, str]:
    if finding.status == "new":
        return "  [new]" if run.baseline else "", "bold red"
    return f"  [{finding.status}]", "dim"


def in_full(run: Run, fault: Group, out: Path | None) -> Lines:
    lead = fault.lead
    condition = f"; {shown(lead.condition)}" if lead.condition else ""
    yield line("  ", headline(lead.kind), "  ", shown(fault.where), (condition, "italic"), _status(run, lead))
    if place := in_your_data(lead):
        yield line(("    in     ", "dim"), (shown(place), "bold"))
    yield from evidence(lead)
    yield from advice(run, lead.regression, lead.id, out)


def in_brief(run: Run, fault: Group) -> Text:
    lead = fault.lead
    if place := in_your_data(lead):
        words = f"{lead.adapter}, {place}: {lead.detail}"
    else:
        words = f"{fault.where}: {lead.regression or lead.detail}"
    return line("  ", headline(lead.kind, loud=False), "  ", shown(words, 160), _status(run, lead))


def evidence(finding: Finding) -> Lines:
    how = [finding.settings, *finding.routes[:1], f"written in {finding.writer}" if finding.writer else ""]
    yield from rows("wrote", finding.wrote, finding.rows_written)
    yield from rows("read", finding.read, finding.rows_read or 0)
    note = shown(", ".join(filter(None, how)), 120)
    yield line("    ", (shown(finding.message, 240), "bold"), (f"  ({note})" if note else "", "dim"))


def rows(label: str, found: list[Row], total: int) -> Lines:
    if not found:
        return
    whole = f"[{', '.join(row.text for row in found)}]"
    in_order = [row.number for row in found] == list(range(max(total, len(found))))
    numbered = ", ".join(f"row {row.number}: {row.text}" for row in found)
    rest = f"  (of {count(total, 'row')})" if total > len(found) else ""
    if len(whole if in_order else numbered) <= WIDTH:
        yield line((f"    {label:7}", "dim"), whole if in_order else numbered, (rest, "dim"))
        return
    for index, row in enumerate(found[:4]):
        prefix = f"    {'' if index else label:7}row {row.number}: "
        yield line((prefix, "dim"), shown(row.text, WIDTH - 8), ("" if index else rest, "dim"))


def advice(run: Run, name: str | None, finding: str, out: Path | None) -> Lines:
    if name and (regression := run.regressions.get(name)):
        known = f"known as {shown(name)}, in {shown(regression.affected)}. "
        yield line("    ", (known, "cyan"), shown(regression.remedy))
    if out is not None and finding in run.scripts:
        yield line((f"    python {shlex.quote(str(out / 'repro' / f'{finding}.py'))}", "dim"))


def table(grid: list[list[str]], indent: str) -> Lines:
    grid = [[shown(words, 60) for words in row] for row in grid]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    for number, row in enumerate(grid):
        text = line(indent)
        for column, words in enumerate(row):
            style = "dim" if not number or not column or words == "-" else "green" if words == "ok" else "red"
            text.append(words.ljust(widths[column] + 3), style)
        text.rstrip()
        yield text
