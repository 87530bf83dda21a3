"""The lines of verify's answer that follow the verdict: what is wrong, why, and what to do."""

import shlex
from collections.abc import Iterator, Sequence

from ..kinds import HARMFUL, Kind
from ..record import Finding, Run, Verification
from ..text import count, listed, some
from . import seal, tokens
from .verify_damage import FAILURES, is_explained, relabelled, summaries, unmatched_key_types

# In these, something that the source holds is not in the dataset.
_LOSSES: tuple[Kind, ...] = ("lost", "value", "shape")
# The tolerance that each float type needs, the coarsest first.
_TOLERANCES = {"bfloat16": "1e-2", "float16": "1e-3", "float32": "1e-7"}


def lead(run: Run, checked: Verification, harms: Sequence[Finding]) -> Iterator[str]:
    """What is wrong, why, and what to do."""
    if run.command == "seal":
        yield from seal.lead_of_writing(run, checked)
        return
    if run.ok:
        yield from intended_changes(checked)
    failing = [one for one in harms if one.status == "new"]
    if unmatched_key_types(checked):
        yield f"So {count(checked.missing, 'row')} of the source count as missing, and {checked.extra:,} as extra."
        yield f"Give {checked.key} one type on both sides. Or leave out --key, to compare the rows by position."
        return
    if stale := next((one for one in failing if (one.kind, one.detail) == ("unusable", "cache")), None):
        yield f"Cause: the cache is stale. {stale.message}."
        yield "Then verify again, to see whether anything else is damaged."
        return
    labels = relabelled(failing)
    if labels:
        yield f"{labels[0].message}."
        yield "Give the ClassLabel the same names in the same order everywhere, or map the numbers to match."
        failing = [one for one in failing if one.field not in {"", *(label.field for label in labels)}]
    if failing:
        # The verdict has counted whole rows.
        if untold := [one for one in failing if one.field or not one.rows_affected]:
            yield f"{'Also' if labels else 'Damage'}: {summaries(untold)}."
        yield from (
            seal.advice(checked, checked.seal, failing) if checked.seal else _cause_and_step(run, checked, failing)
        )
    new = [one for one in run.findings if one.status == "new"]
    if not failing and not labels and (forms := [one for one in new if one.severity not in HARMFUL]):
        yield f"What differs: {summaries(forms)}."
    if checked.source and (options := " ".join(_options_for(failing, checked))):
        yield f"If you made that change on purpose, add {options}."
    elif new and all(one.severity in ("rounds", "converts") for one in new):
        options = " ".join(dict.fromkeys(f"--allow {one.severity}" for one in new))
        yield f"If that does not matter to you, add {options}."
    if not failing:
        yield from tokens.lead(checked)
    if checked.source is None and not failing:
        yield (
            "Wrong or lost values cannot be seen without the source: a list that was cut short looks like a shorter "
            "list. To see them, add --against SOURCE, or --against FILE.seal if the dataset was sealed."
        )


def intended_changes(checked: Verification) -> Iterator[str]:
    if checked.ignored:
        yield f"Ignored: {some(checked.ignored, 8)}."
    if checked.tolerances:
        shares = (f"{share:g} in {field or 'any field'}" for field, share in checked.tolerances.items())
        yield f"Tolerance, as a share of each float: {some(shares, 8)}."


def _options_for(failing: Sequence[Finding], checked: Verification) -> Iterator[str]:
    """For a column that no row has kept, and for floats that were stored in a narrower type."""
    for one in failing:
        is_dropped = one.detail == "key" and one.rows_affected == checked.compared > 1
        if is_dropped and one.field and not one.regression:
            yield f"--ignore {shlex.quote(one.field)}"
    for field, name in _narrowed(failing).items():
        if checked.tolerances.get(field, checked.tolerances.get("", 0)) < float(_TOLERANCES[name]):
            yield f"--tolerance {shlex.quote(f'{field}={_TOLERANCES[name]}'.lstrip('='))}"


def _narrowed(findings: Sequence[Finding]) -> dict[str, str]:
    """By field, the coarsest float type that it was rounded to. Some of its values may fit a finer one by chance."""
    found: dict[str, str] = {}
    for name in _TOLERANCES:
        for one in findings:
            if (one.manner, one.severity) == (name, "rounds") and not one.expected.lstrip("-").isdigit():
                found.setdefault(one.field, name)
    return found


def _cause_and_step(run: Run, checked: Verification, failing: Sequence[Finding]) -> Iterator[str]:
    is_from_csv = checked.source is not None and checked.source.format == "CSV"
    explained = [one for one in failing if is_explained(run, one)]
    unexplained = [one for one in failing if not is_explained(run, one)]
    advice, narrowed = list(tokens.advice(checked, unexplained)), _narrowed(unexplained)
    yield from advice
    unexplained = [one for one in unexplained if not tokens.is_advised(checked, one)]
    unexplained = [one for one in unexplained if not (one.field in narrowed and one.severity == "rounds")]
    of_some = " of some" if unexplained or (explained and narrowed) else ""
    if explained:
        causes = (one.title if one.regression else "Storing such rows with the library does this" for one in explained)
        yield f"Cause{of_some}: {some(causes, 1, '; ')}. See Why, below."
    if narrowed:
        yield f"Cause{of_some}: the floats were rounded to {listed(dict.fromkeys(narrowed.values()))}."
    if unexplained:
        of_the_rest = " of the rest" if explained or advice or narrowed else ""
        yield f"Cause{of_the_rest}: not known. {_where_to_look(checked, unexplained)}"
    if is_from_csv and any(one.field and one.kind == "value" for one in unexplained):
        yield (
            "The CSV was taken as it stands, with numbers as in 1234.5 and dates as in 2024-01-31. If your code "
            "reads it in another way, as for 1.234,5, n/a, spaces in names or a row of totals, give that code as a "
            "Python source."
        )
    elif checked.source and not _has_no_pairs(checked) and any(map(_is_loss, failing)):
        yield "What is lost cannot be restored from the dataset. Mend the cause, then write it again from the source."


def _is_loss(finding: Finding) -> bool:
    return finding.kind in _LOSSES and finding.detail not in tokens.DETAILS


def _where_to_look(checked: Verification, findings: Sequence[Finding]) -> str:
    if _has_no_pairs(checked):
        return f"No value of {checked.key} is on both sides. Check that this is the right source, and the right --key."
    if any(one.kind in FAILURES for one in findings):
        return "Copy again any file that is gone or cut. Else try the versions that wrote it, with --with or --python."
    if not any(one.rows_affected for one in findings):
        return "Look at how the files were written or copied."
    if checked.source is None:
        return "Look at the code that wrote the dataset."
    return "Look at the code that wrote the dataset, and at whether the source has changed since."


def _has_no_pairs(checked: Verification) -> bool:
    return checked.pairing == "key" and not checked.compared and bool(checked.missing and checked.extra)
