"""What any command may have to add to its answer: errors, what was not checked, the gate and notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..causes import group
from ..record import GateFailure, Run
from ..text import count, some
from .evidence import script
from .left_out import left_out
from .sections import Answer, Block, Code, Entry, Paragraph, Section, Verdict

_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_WIDTH_OF_A_COMMAND = 114


def framed(run: Run, answer: Answer) -> Answer:
    has_news = any(finding.status == "new" for finding in run.findings)
    verdict, lead, own = answer.verdict, answer.lead, list(answer.sections)
    errors, unchecked = run.errors, run.unchecked
    if run.exit_status == 2 and not run.verification:
        if has_news:
            own.insert(0, Section("Found so far", [Paragraph(verdict.sentence), *lead], least=2))
        verdict, lead = _why_not(run)
        # The verdict has told the first.
        errors, unchecked = (errors[1:], unchecked) if errors else ([], unchecked[1:])
    elif run.exit_status == 1 and not has_news:
        verdict, lead = _only_the_gate(run), ()
    if run.exit_status == 1 and not run.verification and (run.unchecked or not run.complete):
        rest = "Not all could be checked." if run.complete else "The run stopped early."
        verdict = Verdict(verdict.word, f"{verdict.sentence} {rest}")
    # What is new comes before the gate's list, which only names the places.
    news = 1 if has_news else 0
    sections = [
        Section("", [_error(text) for text in errors]),
        Section("Not checked", [Entry("", text, "error") for text in unchecked], least=3),
        *own[:news],
        _gate(run),
        _update(run),
        *own[news:],
        _discoveries(run),
        Section("", [Paragraph(text, is_aside=True) for text in _asides(run)], least=2),
    ]
    return replace(answer, verdict=verdict, lead=lead, sections=[section for section in sections if section.blocks])


def _why_not(run: Run) -> tuple[Verdict, Sequence[Block]]:
    """For exit status 2: what could not be done, and why."""
    if run.errors:
        first, *rest = run.errors[0].split("\n")
        word = "Incomplete" if run.cases_run and not run.complete else "Could not run"
        return Verdict(word, first), [Code(rest)] if rest else []
    if run.unchecked:
        return Verdict("Not checked", run.unchecked[0]), []
    if not run.cases_run:
        reasons = some((entry.reason for entry in run.not_run if not entry.routes), 2, "; ")
        return Verdict("Could not run", f"No sample was run: {reasons}." if reasons else "No sample was run."), []
    return Verdict("Incomplete", f"The run stopped early, after {count(run.cases_run, 'test')}."), []


def _only_the_gate(run: Run) -> Verdict:
    if len(run.gate) == 1 and run.gate[0].change in ("catalogue", "stale"):
        return Verdict("Failed", f"{run.gate[0].message.rstrip('.')}.")
    differ = count(len(run.gate), "result differs", "results differ")
    if all(failure.change == "fixed" for failure in run.gate):
        return Verdict("Failed", f"{differ} from {run.baseline}, which lists faults that no longer show.")
    return Verdict("Failed", f"{differ} from what is recorded.")


def _error(text: str) -> Entry:
    first, *rest = text.split("\n")
    return Entry("error", first, "error", details=[Code(rest)] if rest else [])


def _gate(run: Run) -> Section:
    """Each sort of change gets an entry before any gets a second."""
    firsts = {failure.change: failure for failure in reversed(run.gate)}
    failures = sorted(run.gate, key=lambda one: one is not firsts[one.change])
    title = f"{count(len(run.gate), 'result differs', 'results differ')} from what is recorded"
    return Section(title, [_gate_entry(failure) for failure in failures], least=min(len(firsts), 3))


def _gate_entry(failure: GateFailure) -> Entry:
    place = [part for part in (failure.cell, failure.adapter, failure.family) if part not in failure.message]
    return Entry(failure.change, failure.message, "bad" if failure.change == "new" else "warning", ", ".join(place))


def _update(run: Run) -> Section:
    is_due = run.gate or (run.baseline and run.exit_status == 1)
    if not is_due or not run.update_command:
        return Section("", [])
    return Section("If these results are right, record them with", [command(run.update_command)])


def command(text: str) -> Code:
    """A long command goes on behind a backslash, so that it can still be pasted."""
    first, *words = _SHELL_WORD.findall(text)
    lines = [first]
    for word in words:
        if len(lines[-1]) + len(word) < _WIDTH_OF_A_COMMAND:
            lines[-1] += f" {word}"
        else:
            lines[-1] += " \\"
            lines.append(f"  {word}")
    return Code(lines)


def _discoveries(run: Run) -> Section:
    entries = [
        Entry(lead.severity, lead.message, "warning", f"in {lead.adapter}", script(run, lead), lead)
        for lead in (cause.lead for cause in group(run, run.discoveries))
    ]
    who = "Newer checks" if run.seed is None else f"Random samples (seed {run.seed}) or newer checks"
    return Section(f"{who} show {count(len(entries), 'fault')} that the baseline lacks. That fails nothing", entries)


def _asides(run: Run) -> Iterator[str]:
    yield from left_out(run)
    if run.not_compared:
        yield f"Not compared: values of {some(run.not_compared, 10)}"
    for note in run.notes:
        yield f"Note: {note}"
    if run.declared:
        yield f"Declared conversions, which fail nothing: {some((entry.detail for entry in run.declared), 2)}"
