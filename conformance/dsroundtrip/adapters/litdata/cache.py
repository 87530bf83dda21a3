"""A training job's cache of a remote dataset, held against the dataset. Nothing here writes to it.

litdata fetches into ROOT/MD5/UPDATED_AT. ROOT is `cache_dir=`, LITDATA_CACHE_DIR or ~/.lightning/chunks, MD5 is that of
the URL as the job spells it, and UPDATED_AT comes from the dataset's index. A new index thus starts a new cache, and a
new chunk does not. A job that is given `Dir(path, url)` fetches into `path`, and keeps even its first index for good.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
from dataclasses import replace
from pathlib import Path

from dsroundtrip.adapters.litdata import flaws
from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, chunks_in
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files

_MD5 = re.compile(r"[0-9a-f]{32}")
_MOST_NAMED = 10


class Cache:
    def __init__(self, dataset: str, given: str, item_loader: str) -> None:
        """`given` is the root of the cache, or the dataset's own folder in it."""
        self._dataset = dataset
        stored = chunks_in(dataset, None, item_loader)
        try:
            self.folder = str(_own_folder(dataset, Path(given)))
            self.chunks = chunks_in(dataset, self.folder, item_loader)
        except OSError as error:  # These say nothing of the dataset.
            raise SetupError(f"--cache: {error.filename} cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise SetupError(f"--cache: the copy of {INDEX} in {given} is damaged, so delete it: {error}") from None
        self._has_other_index = [replace(chunk, cache=None) for chunk in self.chunks] != stored
        if not (self._has_other_index or any(chunk.served in chunk.in_cache for chunk in self.chunks)):
            raise SetupError(f"--cache: {self.folder} holds no whole chunk of {dataset}, so there is nothing to check")
        # The numbers of the chunks that differ.
        self._stale: list[int] = []

    def compare(self, number: int) -> flaws.Remarks:
        """Remembers whether this chunk is stale. Returns what is wrong with it in the dataset itself."""
        if self._has_other_index:
            return flaws.Remarks()
        chunk = self.chunks[number]
        stored = replace(chunk, cache=None)
        found = flaws.of_chunk(stored)
        if chunk.served not in chunk.in_cache:
            if chunk.in_cache:
                return found._replace(notes=[f"{chunk.in_cache[0]} is cut short, so litdata fetches it again."])
            return found
        if not os.access(chunk.served, os.R_OK):
            raise SetupError(f"--cache: you may not read {chunk.served}. Run this as the job's user")
        if damage := _damage(stored):
            only = f"Its rows are served only from {chunk.served}, so keep that file"
            return found._replace(flaws=[*found.flaws, f"{stored.listed} {damage}. {only}"])
        if _damage(chunk) or not _are_alike(chunk, stored):
            self._stale.append(number)
        return found

    def stale(self) -> list[str]:
        """Once each chunk has been compared."""
        if self._has_other_index:
            problem = f"{os.path.join(self.folder, INDEX)} is not that of {self._dataset}"
            return [f"{problem}, and litdata never fetches it again. If that folder is the job's cache, empty it"]
        if not self._stale:
            return []
        names = [os.path.relpath(file, self.folder) for one in self._stale for file in self.chunks[one].in_cache]
        if len(names) > _MOST_NAMED:
            step = f"Delete {self.folder}, where {len(self._stale):,} chunks are stale"
        else:
            step = f"Delete {', '.join(names)} in {self.folder}"
        return [f"Rows {self._stale_rows()} are served from cached files that differ from the dataset's. {step}"]

    def _stale_rows(self) -> str:
        firsts = list(itertools.accumulate((chunk.entry["chunk_size"] for chunk in self.chunks), initial=0))
        spans: list[range] = []
        for number in self._stale:
            start = spans.pop().start if spans and spans[-1].stop == firsts[number] else firsts[number]
            spans.append(range(start, firsts[number + 1]))
        named = ", ".join(f"{span.start} to {span.stop - 1}" for span in spans[:_MOST_NAMED])
        return named if len(spans) <= _MOST_NAMED else f"{named} and {sum(map(len, spans[_MOST_NAMED:])):,} more"

    def note(self) -> str:
        held = sum(chunk.served in chunk.in_cache for chunk in self.chunks)
        return f"The rows were read through {self.folder}, which holds {held:,} of the {len(self.chunks):,} chunks."


def _damage(chunk: Chunk) -> str:
    """Why litdata could not read it, or nothing."""
    try:
        files.on_disk(chunk.served).stat()
    except FileNotFoundError:
        return "is gone"
    try:
        with chunk.open() as stream:
            size = stream.seek(0, os.SEEK_END)
    except (MemoryError, OSError):  # They say nothing of the data.
        raise
    except Exception:  # Each zstd package has its own error.
        return "cannot be unpacked"
    return "is cut short" if size < chunk.entry["chunk_bytes"] else ""


def _are_alike(one: Chunk, other: Chunk) -> bool:
    with one.open() as stream, other.open() as other_stream:
        return flaws.are_alike(stream, other_stream)


def _own_folder(dataset: str, given: Path) -> Path:
    """The one that a job which starts now would use."""
    if not files.is_remote(dataset) and given.samefile(dataset):
        raise SetupError(f"--cache: {given} is the dataset itself. Give the folder into which the job fetches it")
    hashes = [hashlib.md5(url.encode(), usedforsecurity=False).hexdigest() for url in _spellings(dataset)]
    version = _version(files.child(dataset, INDEX))
    if (given / INDEX).is_file():
        is_under_root = _MD5.fullmatch(given.parent.name) and given.name == _version(str(given / INDEX))
        if is_under_root and given.name != version:
            raise SetupError(_outdated(dataset, given) if given.parent.name in hashes else _absent(dataset, given))
        return given
    homes = [given] if given.name in hashes else [given / name for name in hashes if (given / name).is_dir()]
    # litdata deletes a dataset's folder unless it holds the present version and nothing else.
    found = [own for home in homes if os.listdir(home) == [(own := home / (version or home.name)).name]]
    if len(found) > 1:
        raise SetupError(f"--cache: jobs spell {dataset} in two ways, each with a cache. Give {found[0]} or {found[1]}")
    if not found:
        raise SetupError(_outdated(dataset, homes[0]) if homes else _absent(dataset, given))
    return found[0]


def _spellings(dataset: str) -> list[str]:
    """litdata has its own name for Azure, and caches a mounted folder that is given as local:PATH."""
    url = re.sub(r"^(az|abfs)://", "azure://", dataset) if files.is_remote(dataset) else f"local:{dataset}"
    return [url.rstrip("/"), url.rstrip("/") + "/"]


def _version(index: str) -> str | None:
    """Early releases wrote none."""
    version: str | None = json.loads(files.on_disk(index).read_bytes()).get("updated_at")
    return version


def _outdated(dataset: str, folder: Path) -> str:
    return (
        f"--cache: {folder} is not of the present version of {dataset}, so there is nothing to check. litdata deletes "
        "it when a job next opens the dataset. Restart any job that has run since before the dataset changed"
    )


def _absent(dataset: str, given: Path) -> str:
    return (
        f"--cache: {given} holds nothing of {dataset}. Give the job's cache_dir or LITDATA_CACHE_DIR, which by default "
        "is ~/.lightning/chunks. Or give the folder that the job's dataset names in input_dir.path"
    )
