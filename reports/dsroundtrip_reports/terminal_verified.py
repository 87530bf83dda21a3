"""Terminal lines for a stored dataset."""

from pathlib import Path

from . import verified
from .causes import tally
from .harmed import FILE
from .record import Run, Verification
from .terminal_faults import Lines, advice, cause_line, heading, line, quiet, status_of
from .text import shown

_MOST_FINDINGS = 10
_MOST_EXAMPLES = 5
_INDENT = " " * 12


def verified_lines(run: Run, checked: Verification, out: Path | None) -> Lines:
    for label, text in verified.facts(run, checked):
        yield line((f"  {label:10}", "dim"), shown(text, 600))
    yield line()
    if run.findings:
        rest = [one.severity for one in run.findings[_MOST_FINDINGS:]]
        yield heading(
            "What differs, worst first", f"and {len(rest):,} more in the report: {tally(rest)}" if rest else ""
        )
    told = set()
    for finding in run.findings[:_MOST_FINDINGS]:
        yield cause_line(finding.severity, verified.finding_line(run, finding), "", status_of(run, finding))
        yield from (line(_INDENT, (shown(text, 300), "bold")) for text in verified.examples(finding)[:_MOST_EXAMPLES])
        if finding.regression:
            yield line(_INDENT, ("cause: ", "cyan"), shown(finding.title), (f"  ({finding.regression})", "dim"))
        if (finding.title, finding.remedy) not in told:
            yield from advice(run, finding, out, _INDENT)
        told.add((finding.title, finding.remedy))
    if out is not None and any(finding.rows_affected for finding in run.findings):
        yield quiet(f"Every row that differs, counted from 0: {out / FILE}")
    if risks := verified.risk_lines(run, checked):
        if run.findings:
            yield line()
        yield heading("Known faults that its layout is open to", "it may or may not have them")
        yield from (cause_line(severity, title, "", note) for severity, title, note in risks)
    if run.findings or risks:
        yield line()
