"""The answer for a stored dataset, in the words that every format shares."""

from typing import NamedTuple

from .kinds import HARMFUL, Kind, gravity
from .own_data import field_line
from .record import Finding, Run, Verification, VerifiedSide
from .text import count, listed, some

WITHOUT_A_SOURCE = (
    "Values that were never written cannot be seen without the source: a list that was cut short looks like a "
    "shorter list. To see them, add --against SOURCE."
)
_PARSED_OTHERWISE = (
    "The CSV was taken as it stands, with numbers as in 1234.5 and dates as in 2024-01-31. If your code reads it in "
    "another way, as for 1.234,5, n/a, spaces in names or a row of totals, give that code as a Python source."
)
_PAIRINGS = {"position": "by position", "key": "by the field {}", "unordered": "by content, in any order"}
_FAILURES: tuple[Kind, ...] = ("unreadable", "crash", "hang")


def verdict_of(run: Run, checked: Verification) -> tuple[str, str]:
    """A word and a sentence."""
    name, failing = checked.dataset.name, [one for one in run.findings if one.status == "new"]
    counts = listed(parts) if (parts := _counts(checked)) else ""
    if not run.complete and not checked.compared and run.errors:
        return "Incomplete", f"{run.errors[-1]} So far: {counts or 'no row was compared'}."
    if not run.complete:
        return (
            "Incomplete",
            f"The run stopped after {count(checked.compared, 'row')}. So far: {counts or 'no difference'}.",
        )
    if failing:
        rest = " Not all could be checked." if run.unchecked else ""
        if harmful := [one for one in run.findings if one.severity in HARMFUL]:
            worst = min(harmful, key=lambda one: (one.status != "new", gravity(one.severity)))
            what = f"{counts}. {worst.title}" if counts else worst.title
            return "Not intact", f"{name}: {what}.{rest}"
        what = counts or finding_line(run, failing[0])
        return "Converted", f"{name}: {what}. No value is lost or wrong, but the form is not the source's.{rest}"
    if run.unchecked and not checked.compared:
        return "Not checked", f"{name}: no row could be checked."
    if run.unchecked:
        return (
            "Not checked",
            f"{name}: no difference in {count(checked.compared, 'row')}, but not all could be checked.",
        )
    if run.findings:
        return "Allowed", f"{name}: {counts or 'it differs'}, only in ways that you allow."
    if checked.source is None:
        return "Readable", f"{name}: all {count(checked.compared, 'row')} can be read. No value was compared."
    rows = count(checked.compared, "row")
    return "Intact", f"{name} holds the {rows} of {checked.source.name} exactly{apart_from(run)}."


def apart_from(run: Run) -> str:
    """What follows a claim that all came back the same."""
    caveats = []
    if run.declared:
        caveats.append("declared coercions")
    if run.not_compared:
        caveats.append("values that were not compared")
    return f", apart from {listed(caveats)}" if caveats else ""


def _numbers(checked: Verification) -> dict[str, int]:
    return {
        "changed" if checked.source else "damaged": checked.changed,
        "missing": checked.missing,
        "duplicated": checked.duplicated,
        "extra": checked.extra,
        "unreadable": checked.unreadable,
        "out of order": checked.moved,
    }


def _counts(checked: Verification) -> list[str]:
    return [f"{count(number, 'row')} {word}" for word, number in _numbers(checked).items() if number]


def _about(side: VerifiedSide) -> str:
    return f"{side.name} ({side.format}), {'not counted' if side.rows is None else count(side.rows, 'row')}"


def facts(run: Run, checked: Verification) -> list[tuple[str, str]]:
    """Each with its label."""
    numbers = _numbers(checked)
    always = ("changed", "missing", "duplicated") if checked.source else ("unreadable",)
    rows = [f"{checked.compared - checked.changed:,} {'the same' if checked.source else 'read'}"]
    rows += [f"{number:,} {word}" for word, number in numbers.items() if number or word in always]
    used = ", ".join(f"{name} {version}" for cell in run.cells for name, version in cell.packages.items())
    found = [
        ("dataset", _about(checked.dataset)),
        ("source", checked.source and _about(checked.source)),
        ("read with", used),
        ("paired", _PAIRINGS.get(checked.pairing, "").format(checked.key)),
        ("rows", ", ".join(rows)),
        ("fields", some((f"{name} in {count(number, 'row')}" for name, number in checked.fields.items()), 6)),
    ]
    return [(label, text) for label, text in found if text]


def finding_line(run: Run, finding: Finding) -> str:
    """`codes: cut short in 1,048 of 10,000 rows`, or `3 rows cannot be read`."""
    if finding.field or not finding.rows_affected:
        return field_line(run, finding) if finding.field else finding.title
    rows = count(finding.rows_affected, "row")
    if finding.kind in _FAILURES:
        return f"{finding.title}: {rows}"
    return f"{finding.title}: {rows}" if finding.detail in ("row", "rows", "values") else field_line(run, finding)


def examples(finding: Finding) -> list[str]:
    return list(dict.fromkeys([finding.real_example, *(way.example for way in finding.ways)]))


def advice(run: Run, checked: Verification) -> list[str]:
    """What to do next."""
    failing, said = [one for one in run.findings if one.status == "new"], []
    if checked.pairing == "position" and checked.moved:
        said.append(
            "The rows are in another order, so they were paired by content. Several writers do that; if the order "
            "does not matter, add --unordered or --key FIELD. Of many rows that moved, only the first is listed."
        )
    elif run.complete and checked.pairing == "position" and checked.missing + checked.extra + checked.duplicated:
        said.append("The rows after a missing or added one have moved. Each was compared with its own source row.")
    if checked.pairing != "key" and checked.missing and checked.extra:
        said.append("A row that changed past recognition counts as one missing and one extra. --key FIELD pairs those.")
    if any(one.kind in _FAILURES for one in failing):
        said.append("If the files are whole, try the versions that wrote them, with --with or --python.")
    if checked.source and any(one.severity in HARMFUL and one.kind not in _FAILURES for one in failing):
        said.append(
            _PARSED_OTHERWISE
            if checked.source.format == "CSV"
            else "What is lost cannot be restored from the dataset. Write it again from the source."
        )
    if mild := [name for name in ("rounds", "converts") if any(one.severity == name for one in failing)]:
        said.append(f"To accept what does not matter to you, add {' '.join(f'--allow {name}' for name in mild)}.")
    if "CSV" in (checked.dataset.format, checked.source and checked.source.format) and checked.source:
        both = checked.dataset.format == checked.source.format
        said.append(
            "A CSV's cells are text. They were compared as text."
            if both
            else "A CSV's cells are text. Each was read as the type that the other side holds there, such as 7 for "
            '"7", and an empty one as None where that is no text.'
        )
    if checked.source is None:
        said.append(WITHOUT_A_SOURCE)
    return said


class RiskLine(NamedTuple):
    severity: str
    title: str
    # The fields, and the fault's id.
    note: str


def risk_lines(run: Run, checked: Verification) -> list[RiskLine]:
    known = [(risk, run.regressions[risk.regression]) for risk in checked.risks if risk.regression in run.regressions]
    return [
        RiskLine(entry.severity, entry.title, "; ".join(filter(None, (some(risk.fields), risk.regression))))
        for risk, entry in known
    ]
