"""Terminal lines for one cause. All text passes through `line`, so none of it is read as markup or as an escape."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from .kinds import HARMFUL
from .record import Finding, Row, Run
from .sentences import HISTORY_ROUTES, NO_REMEDY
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


def heading(words: str, note: str = "") -> Text:
    return line((shown(words), "bold"), (f"  {shown(note)}" if note else "", "dim"))


def style_of(severity: str) -> str:
    return "red" if severity in HARMFUL[:2] else "yellow" if severity in HARMFUL else "blue"


def cause_line(severity: str, title: str, when: str = "", *notes: str | None) -> Text:
    """With `when`, it goes on from the heading "Only if you"."""
    said = f"{when}: {title}" if when else title
    note = "; ".join(filter(None, notes))
    aside = f"  ({shown(note)})" if note else ""
    return line("  ", (f"{severity:10}", style_of(severity)), shown(said, 240), (aside, "dim"))


def status_of(run: Run, finding: Finding) -> str:
    """Without a baseline every finding is new, which is no news."""
    return finding.status if run.baseline or finding.status != "new" else ""


def evidence(finding: Finding, indent: str = "    ") -> Lines:
    how = [finding.settings, f"written in {finding.writer}" if finding.writer else "", finding.condition]
    how += [f"route {route}" for route in finding.routes[:1] if route != "default" and route not in HISTORY_ROUTES]
    note = shown("; ".join(filter(None, how)), 160)
    said = shown(finding.real_example or finding.message, 240)
    if not finding.real_example:
        label = "  (a reduced example)" if finding.reduced else ""
        yield from rows(f"{indent}wrote  ", finding.wrote, finding.rows_written, label)
        yield from rows(f"{indent}read   ", finding.read, finding.rows_read or 0)
    yield line(indent, (said, "bold"), (f"  ({note})" if note else "", "dim"))


def rows(label: str, found: list[Row], total: int, note: str = "") -> Lines:
    if not found:
        return
    whole = f"[{', '.join(row.text for row in found)}]"
    in_order = [row.number for row in found] == list(range(max(total, len(found))))
    numbered = ", ".join(f"row {row.number}: {row.text}" for row in found)
    rest = (f"  (of {count(total, 'row')})" if total > len(found) else "") + note
    if len(whole if in_order else numbered) <= WIDTH:
        yield line((label, "dim"), whole if in_order else numbered, (rest, "dim"))
        return
    for index, row in enumerate(found[:4]):
        prefix = f"{' ' * len(label) if index else label}row {row.number}: "
        yield line((prefix, "dim"), shown(row.text, WIDTH - 8), ("" if index else rest, "dim"))


def remedy_of(run: Run, finding: Finding) -> str:
    """Empty for a cause that the catalogue lacks."""
    entry = run.regressions.get(finding.regression or "")
    if entry is None:
        return ""
    return f"{entry.remedy} (Not tried on these samples.)" if finding.remedy is None else finding.remedy or NO_REMEDY


def advice(run: Run, finding: Finding, out: Path | None, indent: str = "    ") -> Lines:
    if remedy := remedy_of(run, finding):
        yield line(indent, ("remedy: ", "cyan"), shown(remedy, 600))
    if out is not None and finding.id in run.scripts:
        yield line((f"{indent}python {shlex.quote(str(out / 'repro' / f'{finding.id}.py'))}", "dim"))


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
