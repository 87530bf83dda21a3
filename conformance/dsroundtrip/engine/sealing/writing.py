"""The run that writes a seal: `verify` without a source, which keeps the hashes of the rows that it reads."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.pairing.rule import DATASET
from dsroundtrip.core.sealing.row_hashes import MOST_SLOTS, Slots, name_hash
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.sealing.files import StoredFiles, stored_files
from dsroundtrip.engine.sealing.forms import sealed_file_forms, sealed_plain_types
from dsroundtrip.engine.sealing.meanings import sealed_meanings
from dsroundtrip.engine.sealing.sides import field_names, hash_dataset
from dsroundtrip.engine.verifying.file_hashes import hash_files
from dsroundtrip.engine.verifying.passes import content
from dsroundtrip.engine.verifying.plan import UNORDERED_FORMATS, VerifyPlan
from dsroundtrip.engine.verifying.running import examine
from dsroundtrip.engine.verifying.subject import add_types, open_subject
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers, shortened_paths
from dsroundtrip.runtime.sources.seals import Description, Draft, Seal, SealedFile, seal_there
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.seal_record import SealFacts

_ROWS_IN_A_BLOCK = 1 << 14


def write_seal(
    run: Run, plan: VerifyPlan, name: str, split: str | None, readers: Readers, folder: Path, progress: Progress
) -> None:
    """Only if the run passes. `folder` lies on the same disk as the file `name`."""
    earlier = seal_there(name)
    progress.advance_rows(0, None, "Counting the rows", 0)
    subject = open_subject(readers, plan.dataset, None, None, plan.deadline, plan.intended)
    dataset = subject.sides[DATASET]
    is_text = dataset.is_text
    add_types(subject, DATASET, readers, plan.deadline)
    names = field_names(subject, readers, plan.deadline)[:MOST_SLOTS]
    types = sealed_plain_types(dataset, names, readers, plan.deadline)
    # With the slots of an earlier seal, equal rows get equal bytes.
    slots = Slots(earlier.about.slots if earlier else list(map(name_hash, names)))
    hash_dataset(subject, slots, {})
    found = examine(run, plan, subject, readers, folder, progress, writes_rows=True)
    if plan.dataset.skipped:
        skipped = shortened_paths(plan.dataset.skipped[0])
        run.unchecked.append(f"{skipped} may hold rows too. Name the files to seal with a glob in quotes.")
    if not run.ok or run.verification is None:
        return
    progress.advance_rows(0, None, "Hashing the files", 0)
    stored, rests = stored_files(dataset), _Rests(slots)
    files = _sealed_files(stored, readers, plan.deadline)
    readers.require_same_versions()
    draft = Draft(folder / "seal", rests.noting(content(found.lines, "rows", slots.row_bytes * _ROWS_IN_A_BLOCK)))
    about = Description(
        format=plan.dataset.format.name,
        split=split,
        is_text=is_text,
        slots=list(slots.hashes),
        has_rest=rests.are_there,
        rows=stored.rows,
        files=files,
        meanings=sealed_meanings(subject.typed_files[DATASET]),
        packages=run.cells[0].packages,
        orders=_orders(plan.dataset, stored),
        is_ordered=plan.dataset.format.name not in UNORDERED_FORMATS,
        file_forms=sealed_file_forms(subject.typed_files[DATASET]),
        types=types,
    )
    draft.finish(about)
    if replaced := _replace(name, draft, about, plan.dataset.name):
        run.notes.append(f"{replaced.name} was there already, with the same rows. It now has the files as they are.")
    run.verification = replace(run.verification, seal=SealFacts(name, len(files), about.packages))


def _orders(dataset: Source, stored: StoredFiles) -> dict[str, list[int]]:
    """A copy that one of these libraries made has its rows in that library's order."""
    places = {name: place for place, (name, _) in enumerate(stored.rows)}
    orders = {
        order.libraries: [places[name] for path in order.paths if (name := stored.names.get(path)) in places]
        for order in dataset.library_orders
    }
    return {libraries: order for libraries, order in orders.items() if len(order) == len(stored.rows)}


class _Rests:
    """Whether any row holds more than the fields that have slots."""

    def __init__(self, slots: Slots) -> None:
        self._step = len(slots.hashes) + 1
        self.are_there = False

    def noting(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.are_there = self.are_there or any(memoryview(block).cast("Q")[self._step - 1 :: self._step])
            yield block


def _sealed_files(stored: StoredFiles, readers: Readers, deadline: float) -> list[SealedFile]:
    hashes = hash_files(readers, [file.location for file in stored.files.values()], deadline)
    files = []
    for name, file in stored.files.items():
        if isinstance(digest := hashes[file.location], Unreadable):
            raise DsroundtripError(f"nothing was sealed: {shortened_paths(digest.message)}")
        files.append(SealedFile(name, file.size, digest))
    return files


def _replace(name: str, draft: Draft, about: Description, dataset: str) -> Seal | None:
    """A seal of other rows may be all that still shows how they should be, so it stays."""
    earlier, path = seal_there(name), Path(name).expanduser().resolve()
    if earlier and (earlier.rows_digest != draft.rows_digest or not _means_the_same(earlier.about, about)):
        raise DsroundtripError(
            f"{name} seals other rows than {dataset} now holds, and is left as it is. To see which, verify {dataset} "
            f"--against {name}. If you changed them on purpose, delete the seal first, or name another file."
        )
    if earlier:
        shutil.copymode(path, draft.path)
    draft.path.replace(path)
    return earlier


def _means_the_same(earlier: Description, later: Description) -> bool:
    return (earlier.slots, earlier.meanings) == (later.slots, later.meanings)
