"""Words a difference of hashes. It shows which field of which row differs, and no value."""

from dataclasses import replace

from dsroundtrip.core.comparison.differences import OTHER_FIELDS
from dsroundtrip.core.kinds import Kind
from dsroundtrip_reports.record import DamagedRow, Finding
from dsroundtrip_reports.sentences import describe

_OF_FIELDS: dict[Kind, str] = {
    "value": "is not what was sealed",
    "lost": "is absent or None, and was sealed with a value",
    "extra": "holds a value, and was sealed without one",
}
_OF_ROWS = {"lost": "is missing from the dataset", "extra": "of the dataset is not in the seal"}
_REPEATED = "of the dataset is there more often than in the seal"
# How the comparison sees two hashes, a field that one side lacks, and a row that one side lacks.
_DETAILS = ("bytes -> bytes", "key", "row")


def without_hashes(finding: Finding) -> Finding:
    """The comparison has shown hashes as if they were the values."""
    if not finding.damaged_rows or finding.detail not in _DETAILS:
        return finding
    if finding.detail == "row":
        text = _REPEATED if finding.manner == "repeated" else _OF_ROWS[finding.kind]
    else:
        subject = "a field without a hash of its own" if finding.field == OTHER_FIELDS else finding.field
        text = f"{subject} {_OF_FIELDS[finding.kind]}".strip()
    detail = "hash" if finding.kind == "value" else finding.detail
    example = f"row {finding.damaged_rows[0].number}{',' if finding.field else ''} {text}"
    return replace(
        finding,
        detail=detail,
        title=describe(finding.kind, detail, finding.manner).sentence,
        message=example,
        real_example=example,
        expected="",
        actual="",
        wrote=[],
        read=[],
        ways=[],
        damaged_rows=[DamagedRow(row.number, text, file=row.file) for row in finding.damaged_rows],
    )
