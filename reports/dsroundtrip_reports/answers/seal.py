"""What the answer of verify says where a seal was written, or stood in for the source."""

from collections.abc import Iterator, Sequence

from ..record import Finding, Run, Verification
from ..seal_record import FileAtFault, FileState, SealFacts
from ..text import count, listed, some
from .sections import Entry, Section, Verdict

_STATES: dict[FileState, str] = {
    "changed": "has other bytes than were sealed",
    "missing": "is missing",
    "extra": "was not sealed, so remove it",
    "damaged": "holds damaged rows",
    "lacked": "is the sealed file with the rows that are missing",
}
_MOST_FILES = 1000


def of_writing(run: Run, checked: Verification) -> tuple[Verdict, str] | None:
    """With the next step. None where nothing was sealed."""
    if run.command != "seal" or checked.seal is None:
        return None
    name = checked.seal.name
    files = f" and {count(checked.seal.files, 'file')}" if checked.seal.files else ""
    sentence = f"{name} holds the hashes of {count(checked.compared, 'row')}{files} of {checked.dataset.name}."
    return Verdict("Sealed", sentence), f"To check a copy, verify COPY --against {name}"


def lead_of_writing(run: Run, checked: Verification) -> Iterator[str]:
    if checked.seal:
        yield "A seal keeps the rows as they are now. It does not show that they are those of their source."
    elif run.findings and all(one.detail == "file" for one in run.findings):
        options = " ".join(dict.fromkeys(f"--allow {one.kind}" for one in run.findings))
        yield f"Nothing was sealed. If the files are meant to be so, add {options}."
    else:
        yield "Nothing was sealed."


def intact(checked: Verification, seal: SealFacts, more: str) -> Verdict:
    rows = "its one row has" if checked.compared == 1 else f"all {checked.compared:,} rows have"
    apart = ", apart from the fields that you ignore" if checked.ignored else ""
    return Verdict("Intact", f"{checked.dataset.name}: {rows} the hashes in {seal.name}{apart}{more}.")


def advice(checked: Verification, seal: SealFacts, failing: Sequence[Finding]) -> Iterator[str]:
    """A hash shows no cause, but the files say where to start."""
    if fetched := _names(seal.at_fault, "changed", "missing"):
        yield f"Fetch again: {some(fetched)}."
    elif seal.at_fault and seal.has_sealed_files:
        yield f"Remove what was not sealed: {some(_names(seal.at_fault, 'extra'))}."
    elif seal.has_sealed_files and not seal.harmless:
        then = listed([f"{name} {version}" for name, version in seal.packages.items()] or ["no library"])
        yield f"Each sealed file has its bytes, so they are read in another way now. They were sealed with {then}."
    else:
        other = "Its files are not the sealed ones. " if seal.files and not seal.has_sealed_files else ""
        yield f"{other}Make it again from a copy that is intact."
        if any(one.field and one.rows_affected == checked.compared > 1 for one in failing):
            yield (
                "A field differs in every row. Hashes cannot tell damage from a value of another kind, such as a "
                "time as text or a label as its name."
            )


def _names(files: Sequence[FileAtFault], *states: FileState) -> list[str]:
    return [file.name for file in files if file.state in states]


def files(seal: SealFacts | None) -> Section:
    at_fault = seal.at_fault if seal else []
    entries = [Entry("", f"{file.name} {_STATES[file.state]}", "bad") for file in at_fault[:_MOST_FILES]]
    if len(at_fault) > _MOST_FILES:
        entries.append(Entry("", f"and {len(at_fault) - _MOST_FILES:,} more, which run.json lists"))
    return Section("Files to fetch again" if seal and seal.has_sealed_files else "Files", entries, least=3)


def what_was_checked(run: Run, checked: Verification) -> Iterator[str]:
    seal = checked.seal
    if seal is None or checked.source is None or not run.complete:
        return
    if other := _names(seal.harmless, "changed"):
        yield f"Other bytes than were sealed, with no row changed by that: {some(other)}."
    if gone := _names(seal.harmless, "missing"):
        yield f"Sealed and not there, with no row lost by that: {some(gone)}."
    if seal.has_sealed_files and not (seal.harmless or seal.at_fault or run.unchecked):
        every = "The sealed file has its" if seal.files == 1 else f"All {seal.files:,} sealed files have their"
        yield f"{every} bytes."
    else:
        yield "Hashes do not show a change that keeps every value, such as int32 for int64, or a list for an array."
