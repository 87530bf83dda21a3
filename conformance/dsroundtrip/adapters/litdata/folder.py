"""What StreamingDataset finds in a folder: an index, and for each of its entries one file.

litdata writes to a folder that it reads. It merges the indexes of several writers, unpacks a compressed chunk beside
it, and from 0.2.70 deletes the compressed one. So it is only ever shown copies, in a folder of our own.
"""

from __future__ import annotations

import contextlib
import functools
import io
import json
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

INDEX = "index.json"
# What one writer or one machine leaves, until they are merged.
_PART_OF_INDEX = re.compile(r"\d+[.-]index\.json")


class Entry(TypedDict):
    filename: str
    # Its rows, and its size once it is unpacked.
    chunk_size: int
    chunk_bytes: int


class Config(TypedDict, total=False):
    compression: str | None
    compression_level: str | None
    data_format: list[str]
    data_spec: str | None
    encryption: object
    item_loader: str


@dataclass(frozen=True)
class Chunk:
    folder: Path
    entry: Entry
    config: Config

    @property
    def listed(self) -> Path:
        return self.folder / self.entry["filename"]

    @property
    def unpacked(self) -> Path:
        """The listed file itself, unless that is compressed as a whole."""
        compression = self.config.get("compression")
        return self.listed.with_name(self.listed.name.replace(f".{compression}", "")) if compression else self.listed

    @property
    def served(self) -> Path:
        """litdata takes any file under the unpacked name, and never asks where it came from."""
        return self.unpacked if self.unpacked.exists() else self.listed

    @property
    def is_packed(self) -> bool:
        return self.served != self.unpacked

    def unpack(self) -> bytes:
        content: bytes = _COMPRESSORS[self.config["compression"]].decompress(self.listed.read_bytes())
        return content

    def open(self) -> BinaryIO:
        """The bytes that the rows are read from."""
        return io.BytesIO(self.unpack()) if self.is_packed else self.served.open("rb")

    @contextlib.contextmanager
    def alone(self) -> Iterator[str]:
        """A dataset of only this chunk."""
        with tempfile.TemporaryDirectory() as scratch:
            _show(self.served, self.folder, Path(scratch))
            index = {"chunks": [{**self.entry, "filename": self.listed.name}], "config": self.config}
            Path(scratch, INDEX).write_text(json.dumps(index))
            yield scratch


def _show(file: Path, folder: Path, scratch: Path) -> None:
    if file.resolve().is_relative_to(folder.resolve()):
        shutil.copyfile(file, scratch / file.name)
    else:  # A link that leads out of the folder stays one, since litdata refuses those from 0.2.78.
        (scratch / file.name).symlink_to(file.resolve())


def is_merged(folder: Path) -> bool:
    return (folder / INDEX).exists()


@functools.lru_cache(maxsize=2)
def chunks_in(folder: Path) -> list[Chunk]:
    """In the order in which they are served. It raises what StreamingDataset raises on opening the folder."""
    if is_merged(folder):
        files = [folder / INDEX]
    else:
        files = [file for file in folder.iterdir() if _PART_OF_INDEX.fullmatch(file.name)]
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            _refuse_other_kinds(file)
            _show(file, folder, Path(scratch))
        try:
            StreamingDataset(scratch)
        except ValueError as error:
            if f"doesn't contain any {INDEX}" in str(error):
                raise SetupError(_without_index(folder, files)) from None
            raise
        except AssertionError as error:  # It would name our folder.
            raise ValueError(f"{INDEX} lists no chunks") from error
        index = json.loads(Path(scratch, INDEX).read_bytes())
    return [Chunk(folder, entry, index["config"]) for entry in index["chunks"]]


def _without_index(folder: Path, parts: list[Path]) -> str:
    problem = f"{folder} has the files of a litdata dataset and no {INDEX}, without which"
    if parts:
        return f"{problem} this litdata cannot read them. Finish the write with merge(), or use litdata 0.2.70 or later"
    return f"{problem} they cannot be read. The write did not finish, or the folder was not copied whole"


def _refuse_other_kinds(file: Path) -> None:
    index = json.loads(file.read_bytes())
    if not (isinstance(index, dict) and "chunks" in index):
        raise SetupError(f"{file} is not litdata's. To read other files, name them with a glob")
    config: Config = index["config"] or {}
    if config.get("encryption") or config.get("item_loader", "PyTreeLoader") != "PyTreeLoader":
        need = "a key" if config.get("encryption") else f"a {config['item_loader']}"
        raise SetupError(f"reading {file.parent} takes {need}. Give an --adapter whose read(path) opens it as you do")
    if (compression := config.get("compression")) and compression not in _COMPRESSORS:
        raise SetupError(
            f"{file.parent} is compressed with {compression}, for which litdata has no package here. Install it"
        )
