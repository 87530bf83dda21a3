"""What a run prints when it ends: worst first, and short enough to read."""

from collections import defaultdict
from pathlib import Path

from rich.console import Console
from rich.text import Text

from .groups import group, most_telling, tally
from .record import Cell, Finding, Run
from .terminal_faults import Lines, in_brief, in_full, line, quiet
from .terminal_versions import bump_lines, cross_lines, sweep_lines
from .text import count, shown, some
from .verdict import fate_of_samples, verdict, versions

GATE_SHOWN = 15
DISCOVERIES_SHOWN = 3


def print_run(run: Run, console: Console, out: Path | None) -> None:
    """Prints a run. `out` is where its reports were written, if they were."""
    for text in _lines(run, out):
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
    if run.bump:
        yield _verdict(run)
        yield line()
        yield from bump_lines(run, run.bump, out)
    elif run.sweep:
        yield from sweep_lines(run, run.sweep)
    else:
        yield from _cells(run, out)
        yield from cross_lines(run)
    if asides := list(_asides(run, out)):
        yield from asides
        yield line()
    yield from _gate(run)
    yield from _errors(run)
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


def _cells(run: Run, out: Path | None) -> Lines:
    by_cell = defaultdict(list)
    for finding in run.findings:
        by_cell[finding.cell].append(finding)
    seen: set[tuple[str, ...]] = set()
    for cell in run.cells:
        results = [result for result in run.results if result.cell == cell.name]
        if not results and not by_cell[cell.name]:
            continue
        cost = f"  {count(sum(result.cases for result in results), 'case')}"
        if shared := sum(result.cases for result in results if result.shared_with):
            cost += f", {shared:,} of them run in another cell"
        name = f"  [{shown(cell.name)}]" if len(run.cells) > 1 else ""
        yield line((shown(versions(cell) or cell.name), "bold"), (name + cost, "dim"))
        yield from _faults(run, by_cell[cell.name], seen, out)
        yield from _adapters(run, cell, by_cell[cell.name])
        yield line()


def _faults(run: Run, findings: list[Finding], seen: set[tuple[str, ...]], out: Path | None) -> Lines:
    """A few faults in full, a few more in a line each, and a count of the rest."""
    faults = group(findings)
    new = [fault for fault in faults if fault.lead.status == "new"]
    alone = len(run.cells) == 1
    if new:
        candidates, room, brief_room = new, (3 if alone else 2), (10 if alone else 5)
    else:
        candidates, room, brief_room = faults, (2 if alone else 1), (6 if alone else 2)
    unseen = [fault for fault in candidates if (fault.lead.status, *fault.key) not in seen]
    # Further cells of a green matrix would only dredge up ever smaller faults.
    full = most_telling([fault for fault in unseen if new or not seen or fault.lead.regression], room)
    seen.update((fault.lead.status, *fault.key) for fault in full)
    brief = most_telling([fault for fault in faults if fault not in full], brief_room)
    for fault in faults:
        if fault in full:
            yield from in_full(run, fault, out)
        elif fault in brief:
            yield in_brief(run, fault)
    rest = [fault.lead for fault in faults if fault not in full and fault not in brief]
    for status in ("new", "known", "allowed"):
        if kinds := [finding.kind for finding in rest if finding.status == status]:
            noun = "more fault" if status == "new" and not run.baseline else f"more {status} fault"
            yield line((f"  and {count(len(kinds), noun)}: {tally(kinds)}", "" if status == "new" else "dim"))


def _adapters(run: Run, cell: Cell, findings: list[Finding]) -> Lines:
    if fates := fate_of_samples(run, cell.name):
        yield line()
        yield line(("  Your samples", "bold"))
        if not any(fate.startswith(("Intact", "Not checked")) for fate in fates):
            yield line(("    No adapter that ran keeps them intact.", "red"))
        for fate, adapters in fates.items():
            style = "green" if fate.startswith("Intact") else "yellow" if fate == "Refused" else "red"
            yield line((f"    {fate}: ", style), shown(", ".join(adapters), 1000))
        return
    faulty = {finding.adapter for finding in findings}
    ran = dict.fromkeys(result.adapter for result in run.results if result.cell == cell.name and result.cases)
    if clean := [adapter for adapter in ran if adapter not in faulty]:
        yield line(("  nothing new: " if run.differing_cases else "  no finding: ", "green"), shown(", ".join(clean)))


def _asides(run: Run, out: Path | None) -> Lines:
    """What fails nothing."""
    yield from _not_run(run)
    if run.not_compared:
        yield quiet(f"Not compared: values of {some(run.not_compared, 10)}")
    if run.declared:
        yield quiet(f"Declared coercions, which fail nothing: {some((entry.detail for entry in run.declared), 4)}")
    if discovered := group(run.discoveries):
        yield quiet(f"Fresh examples (seed {run.seed}) found {count(len(discovered), 'fault')} beside the baseline:")
        for fault in discovered[:DISCOVERIES_SHOWN]:
            lead = fault.lead
            yield quiet(f"  {lead.kind}, {lead.adapter}, {lead.family}: {shown(lead.message, 120)}")
            if out is not None and lead.id in run.scripts:
                yield line((f"    {out / 'repro' / lead.id}.py", "dim"))
    for note in run.notes:
        yield quiet(f"Note: {note}")


def _not_run(run: Run) -> Lines:
    # A sweep lists its releases with their reasons.
    listed = {release.cell for release in run.sweep.releases if release.verdict == "not run"} if run.sweep else set()
    whole = defaultdict(list)
    partial = []
    for entry in run.not_run:
        if entry.families or entry.routes:
            partial.append(entry)
        elif entry.cell not in listed:
            whole[entry.reason].append(entry)
    for reason, entries in whole.items():
        adapters = some((entry.adapter or "any adapter" for entry in entries), 8)
        where = f" in {some((entry.cell for entry in entries), 2)}" if len(run.cells) > 1 else ""
        what = adapters + where if any(e.adapter for e in entries) else some((e.cell for e in entries), 8)
        yield line((f"Not run: {shown(what)}: {shown(reason, 1000)}", "dim"))
    if partial:
        yield quiet(f"Not run: some families or routes of {some(e.adapter for e in partial)}; the report says why")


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
