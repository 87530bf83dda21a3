"""A dataset's files as a seal names them, and which of a copy's must be fetched again."""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.pairing.rule import SOURCE
from dsroundtrip.engine.verifying.file_hashes import hash_files
from dsroundtrip.engine.verifying.jobs import JobResult
from dsroundtrip.engine.verifying.passes import Found, Passes
from dsroundtrip.runtime.sources.formats import JSON, format_of
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.locating.listing import fresh_listing
from dsroundtrip.runtime.sources.locating.paths import as_path, path_at
from dsroundtrip.runtime.sources.readers import shortened_paths
from dsroundtrip.runtime.sources.seals import Seal, is_seal
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.verifying.totals import MOVED
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.seal_record import FileAtFault, FileState, SealFacts


class StoredFile(NamedTuple):
    location: str
    size: int


@dataclass(frozen=True)
class StoredFiles:
    """Each name is from the dataset's folder."""

    files: dict[str, StoredFile]
    # The name for each `Shard.file` that lies in that folder, even if the file is gone.
    names: dict[str, str]
    # The rows in order: their file's name, or "" where no one file holds them, and how many there are.
    rows: list[tuple[str, int]]


def stored_files(side: CountedSource) -> StoredFiles:
    source = side.source
    if source.is_code or not source.paths:
        return StoredFiles({}, {}, [("", side.rows or 0)])
    own = {} if "builder" in source.options else {shard.file: as_path(shard.file) for shard in side.shards}
    try:
        with fresh_listing():
            root, paths = _root_and_files(source)
            inside = {file: path for file, path in own.items() if path.is_relative_to(root) and not path.is_dir()}
            paths += (path for path in inside.values() if path.is_file())
            files = {_name(path, root): StoredFile(str(path), path.stat().st_size) for path in paths}
    except OSError as error:
        raise DsroundtripError(f"{error.filename or source.name} cannot be listed: {error.strerror}") from None
    names = {file: _name(path, root) for file, path in inside.items()}
    runs = itertools.groupby((shard for shard in side.shards if shard.rows), lambda shard: names.get(shard.file, ""))
    rows = [(name, sum(shard.rows or 0 for shard in shards)) for name, shards in runs]
    return StoredFiles(dict(sorted(files.items())), names, rows)


def _name(path: Path, root: Path) -> str:
    return "/".join(path.parts[len(root.parts) :])


def _root_and_files(source: Source) -> tuple[Path, list[Path]]:
    """Of a folder, all files but those of its other splits."""
    given = path_at(os.path.expanduser(source.name), Path.cwd())
    own = list(map(as_path, source.options["files"] if "builder" in source.options else source.paths))
    if source.format.paired_with:
        own += [path.with_suffix(source.format.paired_with) for path in own]
    folders = {path if path.is_dir() else path.parent for path in own}
    start = given if given.is_dir() else min(folders)
    root = next(one for one in (start, *start.parents) if all(folder.is_relative_to(one) for folder in folders))
    if root == given and not source.split:
        return root, list(_files_below(root))
    files = [file for path in own for file in _files_below(path)]
    if root == given:
        for folder in {one for path in own for one in path.parents if one.is_relative_to(root)}:
            files += (path for path in _children(folder) if format_of(path.name) in (None, JSON) and path.is_file())
    return root, files


def _children(folder: Path) -> list[Path]:
    """A seal may lie beside what it seals."""
    return [path for path in folder.iterdir() if not path.name.startswith(".") and not is_seal(path.name)]


def _files_below(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:  # A link may lead back up.
        for child in _children(path):
            yield from _files_below(child, (*above, real))


class _Harm(NamedTuple):
    """The files with rows that differ."""

    in_copy: set[str]
    in_seal: set[str]
    # The sealed files with rows that the copy lacks.
    lacked: set[str]


def compare_files(run: Run, seal: Seal, dataset: CountedSource, found: Found, passes: Passes) -> SealFacts:
    """Only rows make a copy damaged. Its files' bytes say what to fetch again."""
    about, copy = seal.about, _under_sealed_name(stored_files(dataset), seal)
    harm = _harm(copy, dataset, found, passes)
    if not _has_sealed_files(seal, dataset, copy):
        at_fault = [FileAtFault(name, "damaged") for name in sorted(harm.in_copy)]
        at_fault += [FileAtFault(name, "lacked") for name in sorted(harm.lacked - harm.in_copy - {seal.name})]
        return SealFacts(seal.name, len(about.files), about.packages, at_fault=at_fault)
    states = _states(run, seal, copy, passes)
    with_rows = {name for name, _ in about.rows}
    to_blame = harm.in_copy | harm.in_seal
    # These concern rows that have no line, or none at all.
    if MOVED in found.totals.ways or dataset.breaks or any(not seen.count for seen in found.totals.ways.values()):
        to_blame |= states.keys()
    elif found.totals.ways:
        to_blame |= states.keys() - with_rows
    differing = [FileAtFault(name, states[name]) for name in sorted(states, key=lambda it: (it not in with_rows, it))]
    known = {file.name for file in about.files} | with_rows
    at_fault = [file for file in differing if file.name in to_blame]
    # Otherwise the rows of a sealed file may have moved to an unsealed one.
    has_all_rows = set(about.rows) <= set(copy.rows)
    suspects = {name for name, _ in copy.rows if name} if has_all_rows else harm.in_copy
    at_fault += [FileAtFault(name, "extra") for name in sorted(suspects - known)]
    harmless = [file for file in differing if file.name not in to_blame]
    return SealFacts(seal.name, len(about.files), about.packages, True, at_fault, harmless)


def _under_sealed_name(copy: StoredFiles, seal: Seal) -> StoredFiles:
    """A dataset of one file may have been renamed."""
    if not len(copy.files) == len(seal.about.files) == 1:
        return copy
    name, ((own, file),) = seal.about.files[0].name, copy.files.items()
    if format_of(own) != format_of(name):
        return copy
    return StoredFiles({name: file}, dict.fromkeys(copy.names, name), [(name, rows) for _, rows in copy.rows])


def _has_sealed_files(seal: Seal, dataset: CountedSource, copy: StoredFiles) -> bool:
    """Files of the same names may hold other parts of the rows. To fetch one of those would do more harm."""
    about = seal.about
    if dataset.source.format.name != about.format or copy.files.keys().isdisjoint(file.name for file in about.files):
        return False
    if len(about.rows) == 1 and {name for name, _ in copy.rows} == {about.rows[0][0]}:
        return True
    return not copy.rows or not set(about.rows).isdisjoint(copy.rows)


def _states(run: Run, seal: Seal, copy: StoredFiles, passes: Passes) -> dict[str, FileState]:
    """Of the sealed files that the copy does not have as they were."""
    states: dict[str, FileState] = {}
    of_sealed_size = {}
    for file in seal.about.files:
        if (own := copy.files.get(file.name)) is None:
            states[file.name] = "missing"
        elif own.size != file.size:
            states[file.name] = "changed"
        else:
            of_sealed_size[own.location] = file
    passes.say("Hashing the files")
    failures = []
    for location, digest in hash_files(passes.readers, list(of_sealed_size), passes.context.deadline).items():
        if isinstance(digest, Unreadable) and digest.kind == "skipped":
            failures.append(digest.message.rstrip("."))
        elif digest != of_sealed_size[location].sha256:
            states[of_sealed_size[location].name] = "changed"
    run.unchecked += [f"Not all files could be held against the seal: {text}." for text in failures[:1]]
    return states


def _harm(copy: StoredFiles, dataset: CountedSource, found: Found, passes: Passes) -> _Harm:
    names = {shortened_paths(file): name for file, name in copy.names.items()}
    files = {shortened_paths(shard.file) for shard in dataset.shards if shard.broken}
    in_seal, lacked = set(), set()
    for line in map(json.loads, _lines(found.lines)):
        kind = "value" if line["field"] else line["kind"]
        if kind != "extra":  # Such a row has its number in the copy.
            in_seal.add(passes.context.files[SOURCE].holding(line["row"]))
        if kind == "lost":
            lacked.add(line["file"])
        elif kind != "order":
            files.add(line["file"])
    return _Harm({names[file] for file in files if file in names}, in_seal, lacked)


def _lines(results: Sequence[JobResult]) -> Iterator[bytes]:
    """Those of differences.jsonl, which stay where they are."""
    for done in results:
        if left := done.sizes.get("lines", 0):
            with open(f"{done.stem}.lines", "rb") as file:
                while left > 0 and (line := file.readline(left)):
                    left -= len(line)
                    yield line
