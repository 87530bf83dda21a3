"""The part of verify's answer that lists what differs: the damaged rows and files, and their causes."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..kinds import HARMFUL, Kind, gravity
from ..record import DamagedRow, Finding, Run, Verification
from ..sentences import describe
from ..text import capital, count, some_differences
from .evidence import TONES, remedy, script
from .sections import Entry, Paragraph, Section

FAILURES: tuple[Kind, ...] = ("unreadable", "crash", "hang")
_MOST_ROWS = 12
_MOST_EXAMPLES = 5
_FIRST_KEY = re.compile(r'^\["(\w+)"\]')


def unmatched_key_types(checked: Verification) -> str:
    """Empty unless rows found no partner, and the key is text on one side alone. Numbers of any type do match."""
    if checked.source is None or not (checked.missing and checked.extra):
        return ""
    wrote, read = checked.source.key_type, checked.dataset.key_type
    if not (wrote and read) or ("str" in wrote.split()) == ("str" in read.split()):
        return ""
    return re.sub(r"\bstr\b", "text", f"{wrote} in the source and {read} in the dataset")


def relabelled(harms: Sequence[Finding]) -> list[Finding]:
    return [one for one in harms if one.detail == "label names"]


def is_explained(run: Run, finding: Finding) -> bool:
    """A script is there only where writing the row again did the same to it."""
    return bool(finding.regression) or finding.id in run.scripts


def summaries(findings: Sequence[Finding]) -> str:
    return some_differences(map(_summary, findings), 2)


def _summary(finding: Finding) -> str:
    """`codes cut short in 2 rows`."""
    if not finding.rows_affected:
        return _effect(finding)
    rows = count(finding.rows_affected, "row")
    return f"{_effect(finding)} in {rows}" if finding.field else f"{_effect(finding)} ({rows})"


def _effect(finding: Finding) -> str:
    words = describe(finding.kind, finding.detail, finding.manner, finding.severity)
    if finding.field:
        return f'"{finding.field}" {words.effect}'
    sentence = finding.title if finding.kind in FAILURES else words.sentence
    return sentence[:1].lower() + sentence[1:]


def damage(checked: Verification, harms: Sequence[Finding]) -> Section:
    """Each finding shows a row before any shows a second."""
    turns = itertools.zip_longest(*([(one, row) for row in one.damaged_rows] for one in harms))
    rows = [pair for turn in turns for pair in turn if pair]
    # Where a key or a label explains them all, more rows say no more.
    most = 2 if unmatched_key_types(checked) else 3 if relabelled(harms) else _MOST_ROWS
    shown = rows[: max(most, sum(bool(one.damaged_rows) for one in harms))]
    shown.sort(key=lambda pair: (pair[0].status != "new", gravity(pair[0].severity), pair[1].number))
    entries = [finding_entry(one) for one in harms if not one.damaged_rows]
    entries += [_row_entry(checked, *pair) for pair in shown]
    if unmatched_key_types(checked):
        return Section("Rows that were not matched, such as", [replace(one, tone="warning") for one in entries])
    is_whole = len(shown) >= sum(one.rows_affected or 0 for one in harms if one.damaged_rows)
    return Section("What is damaged" if is_whole else "What is damaged, in the first rows", entries, least=4)


def _row_entry(checked: Verification, finding: Finding, row: DamagedRow) -> Entry:
    is_missing = (finding.kind, finding.detail) == ("lost", "row")
    side = checked.source if is_missing and checked.source else checked.dataset
    file = row.file.removeprefix(side.name.rstrip("/") + "/")
    notes = [f"{checked.key} {row.key}" if row.key else "", f"from {file}" if is_missing and file else file]
    note = ", ".join(filter(None, [*notes, _status(finding)]))
    return Entry(f"row {row.number}", _FIRST_KEY.sub(r"\1", row.text), TONES[finding.severity], note, finding=finding)


def finding_entry(finding: Finding) -> Entry:
    examples = list(dict.fromkeys([finding.real_example, *(way.example for way in finding.ways)]))
    details = [Paragraph(text, is_aside=True) for text in examples[:_MOST_EXAMPLES] if text]
    label = count(finding.rows_affected, "row") if finding.rows_affected else "files"
    note = ", ".join(filter(None, [finding.regression if finding.severity not in HARMFUL else "", _status(finding)]))
    return Entry(label, capital(_effect(finding)), TONES[finding.severity], note, details, finding)


def _status(finding: Finding) -> str:
    return "" if finding.status == "new" else finding.status


def causes(run: Run, harms: Sequence[Finding]) -> Iterator[Entry]:
    alike: dict[tuple[str, str | None], list[Finding]] = {}
    for one in harms:
        if is_explained(run, one):
            alike.setdefault((one.regression or one.title, one.remedy), []).append(one)
    for findings in alike.values():
        first, effects = findings[0], summaries(findings)
        title = first.title if first.regression else "The same happens when the library writes the row again"
        details = [*remedy(run, first), *script(run, first)]
        yield Entry("", f"{title}: {effects}", TONES[first.severity], first.regression or "", details, first)
