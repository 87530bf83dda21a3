"""Shards that are copies of each other, as when two writers took the same rows. It takes no source to see them."""

import collections
import contextlib
import functools
from collections.abc import Callable, Hashable, Iterable, Sequence

from dsroundtrip.engine.verifying.file_hashes import hash_files
from dsroundtrip.engine.verifying.passes import Found
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection
from dsroundtrip.runtime.sources.locating.listing import fresh_listing
from dsroundtrip.runtime.sources.locating.paths import as_path
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.sides import CountedSource, ask
from dsroundtrip.worker.reading.batches import Shard, Unreadable
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip.worker.verifying.stored_files import FingerprintFirstRows
from dsroundtrip.worker.verifying.totals import DifferenceKey
from dsroundtrip_reports.text import count, listed, some

COPIED_FILE = DifferenceKey("extra", "file", "")
# So many different rows do not stand in one order twice by chance.
_ENOUGH_DISTINCT = 16

Groups = list[list[str]]


def add_copies(found: Found, readers: Readers, dataset: CountedSource, deadline: float) -> None:
    """Each test costs more than the one before, and few files are left for it."""
    shards: dict[str, list[Shard]] = collections.defaultdict(list)
    for shard in dataset.shards:
        if shard.rows:
            shards[shard.file].append(shard)
    rows = {file: sum(shard.rows or 0 for shard in own) for file, own in shards.items()}
    # Two files of one sample each are just two equal samples.
    groups = _split([[file for file in shards if rows[file] > 1]], rows.get)
    groups = _split(groups, _sizes([file for group in groups for file in group]).get)
    for glimpses in (True, False):
        hashes = hash_files(readers, [file for group in groups for file in group], deadline, glimpses)
        failures = [one.message for one in hashes.values() if isinstance(one, Unreadable) and one.kind == "skipped"]
        found.unchecked += [f"Not all files could be compared with each other: {text}." for text in failures[:1]]
        groups = _split(groups, {file: one for file, one in hashes.items() if isinstance(one, str)}.get)
    files = [file for group in groups for file in group]
    if not files:
        return
    # Equal files may still give other rows, as in two partitions. One more file shows whether rows repeat anyway.
    files += sorted(shards.keys() - set(files))[:1]
    answers = readers.do_all([functools.partial(_first_rows, shards[file], deadline) for file in files])
    if readers.is_interrupted:
        raise KeyboardInterrupt
    firsts = dict(zip(files, answers, strict=True))
    doubtful = []
    for group in _split(groups, lambda file: firsts[file] or None):
        own = firsts[group[0]]
        words = f"{listed(group) if len(group) < 5 else some(group)} have the same bytes"
        if _is_no_chance(own, (other for other in firsts.values() if other != own)):
            found.totals.note(COPIED_FILE, f"{words}, with {count(rows[group[0]], 'row')} each")
        else:
            doubtful.append(f"{words}. That may be right, since few of the rows differ from each other.")
    found.notes += doubtful[:1]


def _split(groups: Groups, key: Callable[[str], Hashable]) -> Groups:
    """The files that share their key with another of their group. None is no key."""
    found: dict[Hashable, list[str]] = collections.defaultdict(list)
    for number, group in enumerate(groups):
        for file in group:
            if (own := key(file)) is not None:
                found[number, own].append(file)
    return [group for group in found.values() if len(group) > 1]


def _sizes(files: Sequence[str]) -> dict[str, int]:
    sizes = {}
    with fresh_listing():
        for file in files:
            with contextlib.suppress(OSError):  # Reading its rows has said why.
                if is_remote(file):
                    as_path(file).parent.is_dir()  # One listing then answers for all in the folder.
                if (path := as_path(file)).is_file():
                    sizes[file] = path.stat().st_size
    return sizes


def _first_rows(shards: Sequence[Shard], deadline: float, connection: RunnerConnection) -> tuple[bytes, ...]:
    try:
        return tuple(ask(FingerprintFirstRows(deadline, shards), connection))
    except Died:
        return ()


def _is_no_chance(rows: Sequence[bytes], of_other_files: Iterable[Sequence[bytes]]) -> bool:
    distinct = set(rows)
    if len(distinct) >= _ENOUGH_DISTINCT:
        return True
    return len(distinct) == len(rows) > 1 and all(map(distinct.isdisjoint, of_other_files))
