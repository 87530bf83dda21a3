"""The JSON files beside tars that count their samples: those of wids, open_clip, timm and img2dataset."""

from __future__ import annotations

import functools
import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple

from dsroundtrip.worker.reading import files

_TAR = re.compile(r"[^/]*\.(tar|tgz|tar\.\w+)")
_LARGEST_INDEX = 64 << 20
_MOST_INDEXES = 16
# img2dataset writes 00000_stats.json once it has closed 00000.tar.
STATS = "_stats.json"


class Listed(NamedTuple):
    # The file that says so.
    index_file: str
    samples: int
    size: int | None = None
    md5: str | None = None


def likely_indexes(names: Iterable[str]) -> list[str]:
    """Of a folder's files. One with a long number in its name describes just one tar or sample."""
    return sorted(name for name in names if name.endswith(".json") and not re.search(r"\d{5}", name))[:_MOST_INDEXES]


def listed_by(file: str, stream: BinaryIO, beside: Collection[str]) -> dict[str, Listed]:
    """By each tar's name. An index of tars that lie elsewhere, or have other names now, says nothing."""
    try:
        entries = _entries(file, json.loads(stream.read(_LARGEST_INDEX)))
        found = {posixpath.normpath(name): one for name, one in entries}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):  # It is some other file.
        return {}
    found = {name: one for name, one in found.items() if _TAR.fullmatch(name)}
    return {} if found.keys().isdisjoint(beside) else found


def listed_as(folder: str, name: str) -> Listed | None:
    beside, found = _listed_in(folder)
    if (stats := name.removesuffix(".tar") + STATS) in beside:
        found = found | _read(folder, stats, beside)
    return found.get(name)


@functools.lru_cache(maxsize=4)
def _listed_in(folder: str) -> tuple[Collection[str], dict[str, Listed]]:
    """The names of the folder's files, and what its indexes list."""
    beside, found = files.names_in(folder), dict[str, Listed]()
    for name in likely_indexes(beside):
        found |= _read(folder, name, beside)
    return beside, found


def _read(folder: str, name: str, beside: Collection[str]) -> dict[str, Listed]:
    with files.open_binary(file := files.child(folder, name)) as stream:
        return listed_by(file, stream, beside)


def _entries(file: str, index: Any) -> Iterator[tuple[str, Listed]]:
    if "shardlist" in index:
        for shard in index["shardlist"]:
            yield shard["url"], Listed(file, int(shard["nsamples"]), shard.get("filesize"), shard.get("md5sum"))
    elif "splits" in index:
        for split in index["splits"].values():
            for name, samples in zip(split["filenames"], split["shard_lengths"]):
                yield name, Listed(file, int(samples))
    elif file.endswith(STATS):
        yield posixpath.basename(file).removesuffix(STATS) + ".tar", Listed(file, int(index["successes"]))
    elif file.endswith("sizes.json"):
        for name, samples in index.items():
            yield name, Listed(file, int(samples))
