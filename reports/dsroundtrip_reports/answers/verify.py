"""The answer of verify: which rows are damaged, which differ only in form, why, and what to do."""

import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..harmed import FILE, NOT_AT_HAND
from ..kinds import HARMFUL, Kind, gravity
from ..record import DamagedRow, Finding, Run, Verification, VerifiedSide
from ..sentences import describe
from ..text import capital, count, listed, some, some_differences
from . import seal, tokens
from .evidence import TONES, remedy, script
from .sections import Answer, Block, Entry, Paragraph, ReportFile, Section, Verdict

_FAILURES: tuple[Kind, ...] = ("unreadable", "crash", "hang")
# In these, something that the source holds is not in the dataset.
_LOSSES: tuple[Kind, ...] = ("lost", "value", "shape")
_MOST_ROWS = 12
_MOST_EXAMPLES = 5
_PAIRINGS = {"position": "by position", "key": "by the field {}", "unordered": "by content, in any order"}
_FIRST_KEY = re.compile(r'^\["(\w+)"\]')


def answer(run: Run, checked: Verification) -> Answer:
    harms = [one for one in run.findings if one.severity in HARMFUL]
    harms.sort(key=lambda one: (one.status != "new", gravity(one.severity)))
    forms = [one for one in run.findings if one.severity not in HARMFUL]
    sections = [
        _damage(checked, harms),
        seal.files(checked.seal),
        Section("Why", list(_causes(run, harms))),
        Section("Only the form differs, and nothing is lost", [_finding_entry(one) for one in forms]),
        _risks(run, checked),
        Section("", list(_about_the_run(run, checked)), least=2),
    ]
    lead = [Paragraph(text) for text in _lead(run, checked, harms)]
    if written := seal.of_writing(run, checked):
        return Answer(written[0], lead, sections, next_step=written[1])
    return Answer(_verdict(run, checked, harms), lead, sections)


def _verdict(run: Run, checked: Verification, harms: Sequence[Finding]) -> Verdict:
    name, rows = checked.dataset.name, count(checked.compared, "row")
    if not run.complete:
        stop = run.errors[-1] if run.errors and not checked.compared else f"The run stopped after {rows}."
        nothing = "no difference." if checked.compared else "no row was compared."
        return Verdict("Incomplete", f"{stop} So far: {_counts(checked, None) or nothing}")
    counts = _counts(checked, (checked.source or checked.dataset).rows)
    if any(one.status == "new" for one in run.findings):
        rest = " Not all could be checked." if run.unchecked else ""
        if harms:
            return Verdict("Not intact", _harm_sentence(checked, harms, counts) + rest)
        return Verdict("Converted", f"{counts or 'Only the stored types differ.'} No value is lost or wrong.{rest}")
    if run.unchecked and not checked.compared:
        return Verdict("Not checked", f"{name}: no row could be checked.")
    if run.unchecked:
        found = "only allowed differences" if run.findings else "no difference"
        return Verdict("Not checked", f"{name}: {found} in {rows}, but not all could be checked.")
    if run.findings:
        return Verdict("Allowed", f"{name} differs only in ways that you allow. {counts}".strip())
    if checked.source is None:
        every = "its one row" if checked.compared == 1 else f"all {rows}"
        compared = "" if checked.vocabulary else " No value was compared."
        return Verdict("Readable", f"{name}: {every} can be read{tokens.clauses(checked)}.{compared}")
    if checked.seal:
        return seal.intact(checked, checked.seal, tokens.clauses(checked))
    if checked.token_cache:
        every = "its one document matches" if checked.compared == 1 else f"all {checked.compared:,} documents match"
        return Verdict("Intact", f"{name}: {every} {checked.source.name}{tokens.clauses(checked)}.")
    caveats = {"declared coercions": run.declared, "values that were not compared": run.not_compared}
    apart = [words for words, found in caveats.items() if found]
    if checked.ignored or checked.tolerances:
        apart.insert(0, "the changes that you intend")
    exactly = f"exactly, apart from {listed(apart)}" if apart else "exactly"
    return Verdict("Intact", f"{name} holds the {rows} of {checked.source.name} {exactly}{tokens.clauses(checked)}.")


def _harm_sentence(checked: Verification, harms: Sequence[Finding], counts: str) -> str:
    if types := _key_types(checked):
        return f"Rows cannot be matched, since --key {checked.key} is {types}."
    if labels := _relabelled(harms):
        how = "are swapped" if all(one.manner == "swapped" for one in labels) else "have changed"
        fields = some(f'"{one.field}"' for one in labels)
        # Under other names, rows can pass for each other, and then their counts say nothing.
        is_in_step = not (checked.moved or checked.missing)
        return f"The label names of {fields} {how}. {counts if is_in_step else ''}".strip()
    if not any(one.rows_affected for one in harms):
        return f"{harms[0].title}. {counts}".strip()
    if any(one.status != "new" for one in harms):
        return f"{counts} That includes damage that you allow."
    return counts


def _counts(checked: Verification, total: int | None) -> str:
    """`4 of 300 rows are damaged and 1 is missing. 295 more differ only in form.`"""
    # An older record does not tell the two apart.
    damaged = checked.changed if checked.damaged is None else checked.damaged
    states = {
        "changed" if checked.damaged is None else "damaged": damaged,
        "missing": checked.missing,
        "unreadable": checked.unreadable,
        "duplicated": checked.duplicated,
        "out of order": checked.moved,
    }
    parts: list[str] = []
    for state, number in states.items():
        if number:
            parts.append(f"{f'{number:,}' if parts else _rows_of(number, total)} {_is(number)} {state}")
    sentences = [f"{listed(parts)}."] if parts else []
    if checked.extra:
        sentences.append(
            f"{count(checked.extra, 'row')} of the dataset {_is(checked.extra)} not in the {_source(checked)}."
        )
    if in_form := checked.changed - damaged:
        subject = f"{in_form:,} more" if damaged else _rows_of(in_form, total)
        sentences.append(f"{subject} {'differs' if in_form == 1 else 'differ'} only in form.")
    if checked.vocabulary and (outside := checked.vocabulary.rows_outside):
        holds = "holds" if outside == 1 else "hold"
        which = _rows_of(outside, checked.dataset.rows)
        sentences.append(f"{which} {holds} ids outside the vocabulary of {checked.vocabulary.size:,}.")
    return " ".join(sentences)


def _source(checked: Verification) -> str:
    return "seal" if checked.seal else "source"


def _rows_of(number: int, total: int | None) -> str:
    return count(number, "row") if total is None or total < number else f"{number:,} of {count(total, 'row')}"


def _is(number: int) -> str:
    return "is" if number == 1 else "are"


def _key_types(checked: Verification) -> str:
    """Empty unless rows found no partner, and the key is text on one side alone. Numbers of any type do match."""
    if checked.source is None or not (checked.missing and checked.extra):
        return ""
    wrote, read = checked.source.key_type, checked.dataset.key_type
    if not (wrote and read) or ("str" in wrote.split()) == ("str" in read.split()):
        return ""
    return re.sub(r"\bstr\b", "text", f"{wrote} in the source and {read} in the dataset")


def _relabelled(harms: Sequence[Finding]) -> list[Finding]:
    return [one for one in harms if one.detail == "label names"]


def _lead(run: Run, checked: Verification, harms: Sequence[Finding]) -> Iterator[str]:
    """What is wrong, why, and what to do."""
    if run.command == "seal":
        yield from seal.lead_of_writing(run, checked)
        return
    if run.ok:
        yield from _intended(checked)
    failing = [one for one in harms if one.status == "new"]
    if _key_types(checked):
        yield f"So {count(checked.missing, 'row')} of the source count as missing, and {checked.extra:,} as extra."
        yield f"Give {checked.key} one type on both sides. Or leave out --key, to compare the rows by position."
        return
    if stale := next((one for one in failing if (one.kind, one.detail) == ("unusable", "cache")), None):
        yield f"Cause: the cache is stale. {stale.message}."
        yield "Then verify again, to see whether anything else is damaged."
        return
    labels = _relabelled(failing)
    if labels:
        yield f"{labels[0].message}."
        yield "Give the ClassLabel the same names in the same order everywhere, or map the numbers to match."
        failing = [one for one in failing if one.field not in {"", *(label.field for label in labels)}]
    if failing:
        # The verdict has counted whole rows.
        if untold := [one for one in failing if one.field or not one.rows_affected]:
            yield f"{'Also' if labels else 'Damage'}: {_summaries(untold)}."
        yield from (
            seal.advice(checked, checked.seal, failing) if checked.seal else _cause_and_step(run, checked, failing)
        )
    new = [one for one in run.findings if one.status == "new"]
    if not failing and not labels and (forms := [one for one in new if one.severity not in HARMFUL]):
        yield f"What differs: {_summaries(forms)}."
    if new and all(one.severity in ("rounds", "converts") for one in new):
        options = " ".join(dict.fromkeys(f"--allow {one.severity}" for one in new))
        yield f"If that does not matter to you, add {options}."
    elif checked.source and (options := " ".join(_options_for(failing, checked))):
        yield f"If you made that change on purpose, add {options}."
    if not failing:
        yield from tokens.lead(checked)
    if checked.source is None and not failing:
        yield (
            "Wrong or lost values cannot be seen without the source: a list that was cut short looks like a shorter "
            "list. To see them, add --against SOURCE."
        )


def _intended(checked: Verification) -> Iterator[str]:
    if checked.ignored:
        yield f"Ignored: {some(checked.ignored, 8)}."
    if checked.tolerances:
        shares = (f"{share:g} in {field or 'any field'}" for field, share in checked.tolerances.items())
        yield f"Floats might move by this share of their value: {some(shares, 8)}."


def _options_for(failing: Sequence[Finding], checked: Verification) -> Iterator[str]:
    """For a column that no row has kept, and for float16, which also loses the least values."""
    for one in failing:
        is_dropped = one.detail == "key" and one.rows_affected == checked.compared > 1
        if is_dropped and one.field and not one.regression:
            yield f"--ignore {shlex.quote(one.field)}"
        elif (one.manner, one.severity) == ("float16", "rounds") and not checked.tolerances:
            yield f"--tolerance {shlex.quote(f'{one.field}=1e-3'.lstrip('='))}"


def _cause_and_step(run: Run, checked: Verification, failing: Sequence[Finding]) -> Iterator[str]:
    is_from_csv = checked.source is not None and checked.source.format == "CSV"
    explained = [one for one in failing if _is_explained(run, one)]
    yield from tokens.advice(checked, failing)
    failing = [one for one in failing if one.detail not in tokens.DETAILS]
    unexplained = [one for one in failing if not _is_explained(run, one)]
    if explained:
        causes = (one.title if one.regression else "Storing such rows with the library does this" for one in explained)
        yield f"Cause{' of some' if unexplained else ''}: {some(causes, 1, '; ')}. See Why, below."
    if unexplained:
        yield f"Cause{' of the rest' if explained else ''}: not known. {_where_to_look(checked, unexplained)}"
    if is_from_csv and any(one.field and one.kind == "value" for one in unexplained):
        yield (
            "The CSV was taken as it stands, with numbers as in 1234.5 and dates as in 2024-01-31. If your code "
            "reads it in another way, as for 1.234,5, n/a, spaces in names or a row of totals, give that code as a "
            "Python source."
        )
    elif checked.source and not _has_no_pairs(checked) and any(one.kind in _LOSSES for one in failing):
        yield "What is lost cannot be restored from the dataset. Mend the cause, then write it again from the source."


def _where_to_look(checked: Verification, findings: Sequence[Finding]) -> str:
    if _has_no_pairs(checked):
        return f"No value of {checked.key} is on both sides. Check that this is the right source, and the right --key."
    if any(one.kind in _FAILURES for one in findings):
        return "If the files were copied whole, try the versions that wrote them, with --with or --python."
    if not any(one.rows_affected for one in findings):
        return "Look at how the files were written or copied."
    if checked.source is None:
        return "Look at the code that wrote the dataset."
    return "Look at the code that wrote the dataset, and at whether the source has changed since."


def _has_no_pairs(checked: Verification) -> bool:
    return checked.pairing == "key" and not checked.compared and bool(checked.missing and checked.extra)


def _is_explained(run: Run, finding: Finding) -> bool:
    """A script is there only where writing the row again did the same to it."""
    return bool(finding.regression) or finding.id in run.scripts


def _summaries(findings: Sequence[Finding]) -> str:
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
    sentence = finding.title if finding.kind in _FAILURES else words.sentence
    return sentence[:1].lower() + sentence[1:]


def _damage(checked: Verification, harms: Sequence[Finding]) -> Section:
    """Each finding shows a row before any shows a second."""
    turns = itertools.zip_longest(*([(one, row) for row in one.damaged_rows] for one in harms))
    rows = [pair for turn in turns for pair in turn if pair]
    # Where a key or a label explains them all, more rows say no more.
    most = 2 if _key_types(checked) else 3 if _relabelled(harms) else _MOST_ROWS
    shown = rows[: max(most, sum(bool(one.damaged_rows) for one in harms))]
    shown.sort(key=lambda pair: (pair[0].status != "new", gravity(pair[0].severity), pair[1].number))
    entries = [_finding_entry(one) for one in harms if not one.damaged_rows]
    entries += [_row_entry(checked, *pair) for pair in shown]
    if _key_types(checked):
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


def _finding_entry(finding: Finding) -> Entry:
    examples = list(dict.fromkeys([finding.real_example, *(way.example for way in finding.ways)]))
    details = [Paragraph(text, is_aside=True) for text in examples[:_MOST_EXAMPLES] if text]
    label = count(finding.rows_affected, "row") if finding.rows_affected else "files"
    note = ", ".join(filter(None, [finding.regression if finding.severity not in HARMFUL else "", _status(finding)]))
    return Entry(label, capital(_effect(finding)), TONES[finding.severity], note, details, finding)


def _status(finding: Finding) -> str:
    return "" if finding.status == "new" else finding.status


def _causes(run: Run, harms: Sequence[Finding]) -> Iterator[Entry]:
    alike: dict[tuple[str, str | None], list[Finding]] = {}
    for one in harms:
        if _is_explained(run, one):
            alike.setdefault((one.regression or one.title, one.remedy), []).append(one)
    for findings in alike.values():
        first, effects = findings[0], _summaries(findings)
        title = first.title if first.regression else "The same happens when the library writes the row again"
        details = [*remedy(run, first), *script(run, first)]
        yield Entry("", f"{title}: {effects}", TONES[first.severity], first.regression or "", details, first)


def _risks(run: Run, checked: Verification) -> Section:
    entries = [
        Entry("", known.title, "neutral", "; ".join(filter(None, (some(risk.fields), risk.regression))))
        for risk in checked.risks
        if (known := run.regressions.get(risk.regression))
    ]
    return Section(
        "Known faults that data of this layout can have. Only the source can show whether yours does", entries
    )


def _about_the_run(run: Run, checked: Verification) -> Iterator[Block]:
    if any(one.rows_affected for one in run.findings) and NOT_AT_HAND not in run.notes:
        yield ReportFile("All rows that differ, counted from 0, with their files:", FILE)
    sides = " against ".join(_side(side) for side in (checked.dataset, checked.source) if side)
    used = ", ".join(f"{name} {version}" for cell in run.cells for name, version in cell.packages.items())
    paired = (
        f" Rows were paired {_PAIRINGS[checked.pairing].format(checked.key)}." if checked.pairing in _PAIRINGS else ""
    )
    yield Paragraph(f"Checked {sides}{f', with {used}' if used else ''}.{paired}", is_aside=True)
    yield from (Paragraph(text, is_aside=True) for text in _how_it_was_compared(run, checked))
    yield from (Paragraph(text, is_aside=True) for text in tokens.what_was_checked(checked))
    yield from (Paragraph(text, is_aside=True) for text in seal.what_was_checked(run, checked))


def _side(side: VerifiedSide) -> str:
    return f"{side.name} ({side.format}, {'not counted' if side.rows is None else count(side.rows, 'row')})"


def _how_it_was_compared(run: Run, checked: Verification) -> Iterator[str]:
    if _relabelled(run.findings) and checked.pairing != "key" and checked.moved + checked.missing:
        yield "Under other label names, rows can look moved or missing. --key FIELD compares each with its own."
    elif checked.pairing == "position" and checked.moved:
        yield (
            "The rows are in another order, so they were paired by content. Several writers do that; if the order "
            "does not matter, add --unordered or --key FIELD. Of many rows that moved, only the first is listed."
        )
    elif run.complete and checked.pairing == "position" and checked.missing + checked.extra + checked.duplicated:
        yield "The rows after a missing or added one have moved. Each was compared with its own source row."
    if checked.pairing != "key" and checked.missing and checked.extra:
        yield "A row that changed past recognition counts as one missing and one extra. --key FIELD pairs those."
    if checked.source is None:
        return
    if not run.ok:
        yield from _intended(checked)
    if checked.dataset.format == checked.source.format == "CSV":
        yield "A CSV's cells are text. They were compared as text."
    elif "CSV" in (checked.dataset.format, checked.source.format):
        yield (
            'A CSV\'s cells are text. Each was read as the type that the other side holds there, such as 7 for "7", '
            "and an empty one as None where that is no text."
        )
