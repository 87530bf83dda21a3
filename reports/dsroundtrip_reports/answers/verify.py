"""The answer of verify: its verdict and counts, and what was checked."""

from collections.abc import Iterator, Sequence

from ..harmed import FILE, NOT_AT_HAND
from ..kinds import HARMFUL, gravity
from ..record import Finding, Run, Verification, VerifiedSide
from ..text import count, listed, some
from . import seal, tokens
from .sections import Answer, Block, Entry, Paragraph, ReportFile, Section, Verdict
from .verify_advice import intended_changes, lead
from .verify_damage import causes, damage, finding_entry, relabelled, unmatched_key_types

_PAIRINGS = {"position": "by position", "key": "by the field {}", "unordered": "by content, in any order"}


def answer(run: Run, checked: Verification) -> Answer:
    harms = [one for one in run.findings if one.severity in HARMFUL]
    harms.sort(key=lambda one: (one.status != "new", gravity(one.severity)))
    forms = [one for one in run.findings if one.severity not in HARMFUL]
    sections = [
        damage(checked, harms),
        seal.files(checked.seal),
        Section("Why", list(causes(run, harms))),
        Section("Only the form differs, and nothing is lost", [finding_entry(one) for one in forms]),
        _risks(run, checked),
        Section("", list(_about_the_run(run, checked)), least=2),
    ]
    first = [Paragraph(text) for text in lead(run, checked, harms)]
    if written := seal.of_writing(run, checked):
        return Answer(written[0], first, sections, next_step=written[1])
    return Answer(_verdict(run, checked, harms), first, sections)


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
    if checked.is_cache_only:
        unseen = "To see whether those are the right rows, add --against SOURCE."
        return Verdict("Intact", f"The cache serves the {rows} of {name} exactly{tokens.clauses(checked)}. {unseen}")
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
    if types := unmatched_key_types(checked):
        return f"Rows cannot be matched, since --key {checked.key} is {types}."
    if labels := relabelled(harms):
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
    if relabelled(run.findings) and checked.pairing != "key" and checked.moved + checked.missing:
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
        yield from intended_changes(checked)
    if checked.dataset.format == checked.source.format == "CSV":
        yield "A CSV's cells are text. They were compared as text."
    elif "CSV" in (checked.dataset.format, checked.source.format):
        yield (
            'A CSV\'s cells are text. Each was read as the type that the other side holds there, such as 7 for "7", '
            "and an empty one as None where that is no text."
        )
