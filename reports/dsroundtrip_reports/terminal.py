"""What a run prints when it ends: ordinary use first, and short enough to read."""

from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.text import Text

from .answer import not_run, opening, setting_aside
from .causes import group
from .record import Run
from .terminal_causes import cause_lines
from .terminal_faults import Lines, line, quiet
from .terminal_like import like_lines
from .terminal_own_data import own_data_lines
from .terminal_verified import verified_lines
from .terminal_versions import bump_lines, cross_lines, sweep_lines
from .text import count, shown, some
from .verdict import verdict

# What a run of the corpus prints when it has nothing new, and what one cell prints for a user's rows.
MOST_LINES = 50
MOST_LINES_FOR_OWN_DATA = 39
GATE_SHOWN = 15
DISCOVERIES_SHOWN = 3


def print_run(run: Run, console: Console, out: Path | None) -> None:
    """Prints a run. `out` is where its reports were written, if they were."""
    print_lines(_lines(run, out), console)


def print_lines(lines: Iterable[Text], console: Console) -> None:
    for text in lines:
        # A console that is not UTF-8 must not turn the user's data into a traceback.
        encodable = text.plain.encode(console.encoding, "backslashreplace").decode(console.encoding)
        # Under NO_COLOR, rich would still print bold and dim.
        if encodable != text.plain or console.no_color:
            text = Text(encodable)
        # The terminal wraps long lines itself, so a path or a command can still be copied whole.
        console.print(text, soft_wrap=True, highlight=False)


def plain_text(run: Run, out: Path | None) -> str:
    return "\n".join(text.plain for text in _lines(run, out))


def _lines(run: Run, out: Path | None) -> Lines:
    start = [line((shown(text, 600), "bold")) for text in opening(run)]
    if not start and (run.bump or run.sweep or run.verification):
        start.append(_verdict(run))
    if start:
        start.append(line())
    end = list(_ending(run, out))
    yield from start
    if run.bump:
        yield from bump_lines(run, run.bump, out)
    elif run.sweep:
        yield from sweep_lines(run, run.sweep)
    elif run.verification:
        yield from verified_lines(run, run.verification, out)
    else:
        crossed = list(cross_lines(run))
        room = (MOST_LINES_FOR_OWN_DATA if run.sources else MOST_LINES) - len(start) - len(crossed) - len(end)
        yield from (like_lines if run.like else own_data_lines if run.sources else cause_lines)(run, out, room)
        yield from crossed
    yield from end


def _ending(run: Run, out: Path | None) -> Lines:
    if asides := list(_asides(run, out)):
        yield from asides
        yield line()
    yield from _gate(run)
    yield from _errors(run)
    if run.findings or run.exit_status or not run.verification:  # A few lines need it only once.
        yield _verdict(run)
    if out is not None:
        yield line(("Report: ", "dim"), str(out / "index.html"))
    if run.sweep and run.sweep.requirement:
        yield line()
        yield quiet("The widest requirement that is no worse than the first release:")
        yield line((run.sweep.requirement, "bold"))


def _verdict(run: Run) -> Text:
    word, sentence, tone = verdict(run)
    return line((f"{word.upper()}:", "bold green" if tone == "good" else "bold red"), " ", shown(sentence, 600))


def _asides(run: Run, out: Path | None) -> Lines:
    """What fails nothing."""
    yield from (line(shown(text)) for text in setting_aside(run))
    yield from (line((shown(text, 2000), "dim")) for text in not_run(run))
    if run.not_compared:
        yield quiet(f"Not compared: values of {some(run.not_compared, 10)}")
    if run.declared:
        yield quiet(f"Declared coercions, which fail nothing: {some((entry.detail for entry in run.declared), 4)}")
    if discovered := group(run, run.discoveries):
        who = "Newer checks" if run.seed is None else f"Fresh examples (seed {run.seed}) and newer checks"
        yield quiet(f"{who} found {count(len(discovered), 'cause')} beside the baseline:")
        for lead in (cause.lead for cause in discovered[:DISCOVERIES_SHOWN]):
            script = f"  {out / 'repro' / lead.id}.py" if out is not None and lead.id in run.scripts else ""
            yield line((f"  {lead.severity}, in {shown(lead.adapter)}: {shown(lead.message, 120)}{script}", "dim"))
    for note in run.notes:
        yield quiet(f"Note: {note}")


def _gate(run: Run) -> Lines:
    if not run.gate:
        if run.update_command and run.baseline and run.exit_status == 1:
            yield from _update(run.update_command)
        return
    yield line((f"GATE FAILED in {count(len(run.gate), 'place')}", "bold red"))
    # Each kind of change gets a line before any gets a second.
    firsts = {failure.change: index for index, failure in reversed(list(enumerate(run.gate)))}
    chosen = sorted(range(len(run.gate)), key=lambda index: index not in firsts.values())[:GATE_SHOWN]
    for failure in (run.gate[index] for index in sorted(chosen)):
        place = ", ".join(
            part for part in (failure.cell, failure.adapter, failure.family) if part not in failure.message
        )
        yield line((f"  {failure.change:10}", "red"), shown(f"{place}: " if place else ""), shown(failure.message, 600))
    if len(run.gate) > GATE_SHOWN:
        yield line(f"  and {len(run.gate) - GATE_SHOWN:,} more in the report")
    if run.update_command:
        yield from _update(run.update_command)
    else:
        yield line()


def _update(command: str) -> Lines:
    yield line("If these results are right, record them with:")
    yield line("  ", (command, "bold"))
    yield line()


def _errors(run: Run) -> Lines:
    for sentence in run.unchecked:
        yield line(("Not checked: ", "bold red"), shown(sentence, 1000))
    if run.unchecked:
        yield line()
    for error in run.errors:
        first, *rest = error.split("\n")
        yield line(("ERROR: ", "bold red"), shown(first, 4000))
        for more in rest:
            yield line("  ", shown(more, 4000))
        yield line()
