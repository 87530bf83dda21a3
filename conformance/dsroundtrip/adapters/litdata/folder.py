"""What StreamingDataset finds in a folder: an index, and for each of its entries one file.

litdata writes to a folder that it reads. It merges the indexes of several writers, unpacks a compressed chunk beside
it, and from 0.2.70 deletes the compressed one. So it is only ever shown copies, in a folder of our own.
From an object store it fetches index.json and the files that this lists, and looks at nothing else.
"""

from __future__ import annotations

import contextlib
import functools
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypedDict

from litdata import StreamingDataset
from litdata.streaming.compression import _COMPRESSORS

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files

INDEX = "index.json"
# What one writer or one machine leaves, until they are merged.
_PART_OF_INDEX = re.compile(r"\d+[.-]index\.json")
# The item loader that gives each row as it was written.
ROWS = "PyTreeLoader"


class Entry(TypedDict):
    filename: str
    # Its rows, and its size once it is unpacked.
    chunk_size: int
    chunk_bytes: int
    # Its tokens, if it was written for a TokensLoader.
    dim: int | None


class Config(TypedDict, total=False):
    compression: str | None
    compression_level: str | None
    data_format: list[str]
    data_spec: str | None
    encryption: object
    item_loader: str


@dataclass(frozen=True)
class Chunk:
    folder: str
    entry: Entry
    config: Config
    # The folder into which a training job fetches the dataset.
    cache: str | None = None

    @property
    def listed(self) -> str:
        return files.child(self.folder, self.entry["filename"])

    @property
    def unpacked(self) -> str:
        """The listed file itself, unless that is compressed as a whole."""
        return files.child(self.folder, self._unpacked_name)

    @property
    def _unpacked_name(self) -> str:
        above, name = os.path.split(self.entry["filename"])
        compression = self.config.get("compression")
        return os.path.join(above, name.replace(f".{compression}", "") if compression else name)

    @property
    def in_cache(self) -> list[str]:
        """Its files there, the unpacked one first."""
        if self.cache is None:
            return []
        names = dict.fromkeys([self._unpacked_name, self.entry["filename"]])
        return [file for file in (os.path.join(self.cache, name) for name in names) if os.path.isfile(file)]

    @property
    def served(self) -> str:
        """litdata takes any file under the unpacked name, and never asks where it came from."""
        for file in self.in_cache:
            # After a wait, it fetches a file again that is too short.
            if self._is_packed(file) or files.size_of(file) >= self.entry["chunk_bytes"]:
                return file
        is_fetched = self.cache is not None or files.is_remote(self.folder)
        return self.unpacked if not is_fetched and files.exists(self.unpacked) else self.listed

    @property
    def is_packed(self) -> bool:
        return self._is_packed(self.served)

    def _is_packed(self, file: str) -> bool:
        return os.path.basename(file) != os.path.basename(self._unpacked_name)

    def unpack(self, packed: bytes) -> bytes:
        content: bytes = _COMPRESSORS[self.config["compression"]].decompress(packed)
        return content

    def open(self) -> BinaryIO:
        """The bytes that the rows are read from."""
        file = files.on_disk(self.served)
        return io.BytesIO(self.unpack(file.read_bytes())) if self.is_packed else file.open("rb")

    @contextlib.contextmanager
    def alone(self) -> Iterator[str]:
        """A dataset of only this chunk."""
        # litdata would wait minutes for a chunk that is missing, cannot be unpacked or is too short.
        with self.open() as stream:
            size, listed_size = stream.seek(0, io.SEEK_END), self.entry["chunk_bytes"]
        if size < listed_size:
            raise EOFError(f"it has {size:,} bytes, and {INDEX} says {listed_size:,}")
        with tempfile.TemporaryDirectory() as scratch:
            served = self.served
            _show(served, self.cache if self.cache and served in self.in_cache else self.folder, Path(scratch))
            entry = {**self.entry, "filename": os.path.basename(self.listed)}
            Path(scratch, INDEX).write_text(json.dumps({"chunks": [entry], "config": self.config}))
            yield scratch


def _show(location: str, folder: str, scratch: Path) -> None:
    file, shown = files.on_disk(location).resolve(), scratch / os.path.basename(location)
    if files.is_remote(location) or file.is_relative_to(Path(folder).resolve()):
        shutil.copyfile(file, shown)
    else:  # A link that leads out of the folder stays one, since litdata refuses those from 0.2.78.
        shown.symlink_to(file)


def is_merged(folder: str) -> bool:
    return files.exists(files.child(folder, INDEX))


@functools.lru_cache(maxsize=4)
def chunks_in(folder: str, cache: str | None = None, item_loader: str = ROWS) -> list[Chunk]:
    """In the order in which they are served. It raises what StreamingDataset raises on opening the folder."""
    indexed = cache if cache is not None and is_merged(cache) else folder
    if is_merged(indexed):
        names = [INDEX]
    elif files.is_remote(folder):
        names = []
    else:
        names = list(filter(_PART_OF_INDEX.fullmatch, files.names_in(folder)))
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            _refuse_other_kinds(indexed, name, item_loader)
            _show(files.child(indexed, name), indexed, Path(scratch))
        try:
            StreamingDataset(scratch)
        except ValueError as error:
            if f"doesn't contain any {INDEX}" in str(error):
                raise SetupError(_without_index(folder, names)) from None
            raise
        except AssertionError as error:  # It would name our folder.
            raise ValueError(f"{INDEX} lists no chunks") from error
        index = json.loads(Path(scratch, INDEX).read_bytes())
    return [Chunk(folder, entry, index["config"], cache) for entry in index["chunks"]]


def _without_index(folder: str, parts: list[str]) -> str:
    problem = f"{folder} has the files of a litdata dataset and no {INDEX}, without which"
    if parts:
        return f"{problem} this litdata cannot read them. Finish the write with merge(), or use litdata 0.2.70 or later"
    return f"{problem} they cannot be read. The write did not finish, or the folder was not copied whole"


def _refuse_other_kinds(folder: str, name: str, item_loader: str) -> None:
    file = files.child(folder, name)
    index = json.loads(files.on_disk(file).read_bytes())
    if not (isinstance(index, dict) and "chunks" in index):
        raise SetupError(f"{file} is not litdata's. To read other files, name them with a glob")
    config: Config = index["config"] or {}
    if config.get("encryption") or config.get("item_loader", item_loader) != item_loader:
        need = "a key" if config.get("encryption") else f"a {config['item_loader']}"
        raise SetupError(f"reading {folder} takes {need}. Give an --adapter whose read(path) opens it as you do")
    if (compression := config.get("compression")) and compression not in _COMPRESSORS:
        raise SetupError(
            f"{folder} is compressed with {compression}, for which litdata has no package here. Install it"
        )
