"""What Mosaic's StreamingDataset finds in a folder: an index, and for each of its entries one file.

It unpacks a compressed shard beside it, deletes files that it does not expect, and leaves shared memory behind. So it
never opens the folder. Only its class for one shard does, which writes nothing.
"""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass
from typing import TypedDict

from streaming.base.format import reader_from_json

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files

INDEX = "index.json"


class ListedFile(TypedDict):
    # Below the index. In a merged index it starts with a subfolder.
    basename: str
    bytes: int
    # By algorithm. There are none unless the writer was asked for them.
    hashes: dict[str, str]


class Entry(TypedDict):
    format: str
    samples: int
    compression: str | None
    raw_data: ListedFile
    zip_data: ListedFile | None


@dataclass(frozen=True)
class StoredShard:
    folder: str
    entry: Entry

    @property
    def written(self) -> ListedFile:
        """The file that the writer left."""
        return self.entry["zip_data"] or self.entry["raw_data"]

    @property
    def served(self) -> ListedFile:
        """On this machine, any file under the unpacked name is taken, wherever it came from."""
        unpacked = self.entry["raw_data"]
        return unpacked if not files.is_remote(self.folder) and files.exists(self.location(unpacked)) else self.written

    def location(self, file: ListedFile) -> str:
        return files.child(self.folder, file["basename"])


@functools.lru_cache(maxsize=2)
def shards_in(folder: str) -> list[StoredShard]:
    """In the order in which they are served."""
    file = files.child(folder, INDEX)
    if not files.exists(file):
        raise SetupError(
            f"{folder} has the files of an MDS dataset and no {INDEX}, without which they cannot be read. The write "
            "did not finish, or the folder was not copied whole"
        )
    with files.open_binary(file) as stream:
        index = json.load(stream)
    if not (isinstance(index, dict) and index.get("version") == 2):
        raise SetupError(f"{file} is no index of MDS, version 2. To read other files, name them with a glob")
    for entry in index["shards"]:
        _refuse_other_kinds(folder, entry)
    return [StoredShard(folder, entry) for entry in index["shards"]]


def _refuse_other_kinds(folder: str, entry: Entry) -> None:
    advice = "Give an --adapter whose read(path) opens it as you do"
    if entry["format"] != "mds":
        raise SetupError(f"{folder} has {entry['format']} shards, and only MDS shards are read. {advice}")
    shard = reader_from_json(folder, None, entry)
    try:
        shard.validate(allow_unsafe_types=False)
    except ValueError:
        raise SetupError(f"{folder} has a column of pickles, which can run code as they are read. {advice}") from None
