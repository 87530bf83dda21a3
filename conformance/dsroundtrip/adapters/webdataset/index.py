"""The JSON files beside tars that count their samples: a wids index, open_clip's sizes.json, timm's _info.json."""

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


@functools.lru_cache(maxsize=4)
def listed_in(folder: str) -> dict[str, Listed]:
    beside, found = files.names_in(folder), dict[str, Listed]()
    for name in likely_indexes(beside):
        with files.open_binary(file := files.child(folder, name)) as stream:
            found |= listed_by(file, stream, beside)
    return found


def _entries(file: str, index: Any) -> Iterator[tuple[str, Listed]]:
    if "shardlist" in index:
        for shard in index["shardlist"]:
            yield shard["url"], Listed(file, int(shard["nsamples"]), shard.get("filesize"), shard.get("md5sum"))
    elif "splits" in index:
        for split in index["splits"].values():
            for name, samples in zip(split["filenames"], split["shard_lengths"]):
                yield name, Listed(file, int(samples))
    elif file.endswith("sizes.json"):
        for name, samples in index.items():
            yield name, Listed(file, int(samples))
