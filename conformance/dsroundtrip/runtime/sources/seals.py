"""A seal on disk: a first line, each row's hashes, a description in JSON, and a checksum. See `docs/seal-format.md`."""

import hashlib
import json
import os
import re
import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Annotated, Literal

import msgspec

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.sealing.row_hashes import Slots
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.locating.listing import fresh_listing
from dsroundtrip.runtime.sources.locating.paths import path_at

SUFFIX = ".seal"
VERSION = 1
SEAL = Format("seal", "dsroundtrip.worker.reading.sealed_rows")
FIRST_LINE = b"dsroundtrip seal %d\n" % VERSION
_ANY_FIRST_LINE = re.compile(rb"dsroundtrip seal ([1-9]\d{0,8})\n")
# The length of the description, and then the SHA-256 of all that comes before it.
_LENGTH = struct.Struct("<Q")
_CHECKSUM_BYTES = 32
_BLOCK = 1 << 20

Count = Annotated[int, msgspec.Meta(ge=0)]
# What is hashed of a field that holds files: each file's bytes, or a dict of its "bytes" and its "path".
FileForm = Literal["content", "entry"]


class SealedFile(msgspec.Struct, frozen=True):
    # From the dataset's folder.
    name: str
    size: Count
    sha256: str


class SealedMeaning(msgspec.Struct, frozen=True):
    """What a schema says of a field's values. Each text but the family is a `name_hash`."""

    family: str
    labels: list[str] | None = None
    parameters: dict[str, str] = {}


class Description(msgspec.Struct, frozen=True):
    """All that a seal holds beside its rows."""

    # The dataset's format, and the split that was asked for.
    format: str
    split: str | None
    # Its cells are text, whatever they stand for.
    is_text: bool
    # As in `Slots`.
    slots: list[str]
    has_rest: bool
    # The rows in order: a file's name, or "" where no one file holds them, and how many there are.
    rows: list[tuple[str, Count]]
    files: list[SealedFile]
    # By the `name_hash` of each field that has any.
    meanings: dict[str, SealedMeaning]
    # The versions that read the dataset.
    packages: dict[str, str]
    # The libraries that read the files in another order, each with that order as places in `rows`.
    orders: dict[str, list[Count]] = {}
    # Whether its format promises an order of the rows.
    is_ordered: bool = True
    # Both by `name_hash`. The types are those of the slots that hold single values, as Arrow prints them.
    file_forms: dict[str, FileForm] = {}
    types: dict[str, str] = {}

    @property
    def row_count(self) -> int:
        return sum(rows for _, rows in self.rows)


@dataclass(frozen=True)
class Seal:
    """One whose checksum is right."""

    # As the user gave it.
    name: str
    location: str
    about: Description
    # The SHA-256 of its rows' hashes.
    rows_digest: bytes
    # A key of `about.orders`, or "" for the order in which the rows were sealed.
    order: str = ""

    @property
    def source(self) -> Source:
        notes = [f"The files of {self.name} were taken in the order of {self.order}."] if self.order else []
        return Source(self.name, SEAL, [self.location], notes=notes, split=self.about.split)

    @property
    def in_each_order(self) -> list["Seal"]:
        return [replace(self, order=order) for order in ("", *self.about.orders)]


class NotASeal(DsroundtripError):
    pass


def is_seal(text: object) -> bool:
    return isinstance(text, str) and text.lower().endswith(SUFFIX)


def open_seal(text: str) -> Seal:
    try:
        with fresh_listing():
            path = path_at(os.path.expanduser(text), Path.cwd())
            if not path.is_file():
                raise NotASeal(f"{text} is not a plain file" if path.exists() else f"there is no file {text}")
            with path.open("rb") as file:
                return Seal(text, str(path), *_read(file, path.stat().st_size, text))
    except OSError as error:
        raise DsroundtripError(f"{text} cannot be read: {error.strerror or error}") from None


def seal_there(name: str) -> Seal | None:
    """Raises for anything else of that name."""
    if not Path(name).expanduser().exists():
        return None
    try:
        return open_seal(name)
    except NotASeal as error:
        raise DsroundtripError(f"{error}, and is left as it is. Name another file.") from None
    except DsroundtripError as error:
        raise DsroundtripError(f"{error} To seal anew, delete it first, or name another file.") from None


def _read(file: IO[bytes], size: int, name: str) -> tuple[Description, bytes]:
    damaged = DsroundtripError(
        f"{name} is cut short or was altered: its checksum is wrong. That says nothing of the dataset. "
        "Fetch the seal again."
    )
    line = file.readline(len(FIRST_LINE) + 8)
    if not (first := _ANY_FIRST_LINE.fullmatch(line)):
        raise damaged if line and FIRST_LINE.startswith(line) else NotASeal(f"{name} is not a seal")
    if int(first[1]) > VERSION:
        raise DsroundtripError(f"{name} has format {int(first[1])}, and this dsroundtrip reads {VERSION}. Upgrade it.")
    end = size - _LENGTH.size - _CHECKSUM_BYTES
    if end < len(line):
        raise damaged
    file.seek(end)
    length, checksum = file.read(_LENGTH.size), file.read(_CHECKSUM_BYTES)
    start = end - _LENGTH.unpack(length)[0]
    if start < len(line):
        raise damaged
    whole, rows = hashlib.sha256(line), hashlib.sha256()
    file.seek(len(line))
    for at in range(len(line), start, _BLOCK):
        whole.update(block := file.read(min(_BLOCK, start - at)))
        rows.update(block)
    whole.update((text := file.read(end - start)) + length)
    if whole.digest() != checksum:
        raise damaged
    try:
        # msgspec's own parser refuses the lone surrogates that stand for a file name's stray bytes.
        about = msgspec.convert(json.loads(text), Description)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise DsroundtripError(f"{name} was not written by dsroundtrip seal: {error}") from None
    are_whole = all(sorted(order) == list(range(len(about.rows))) for order in about.orders.values())
    if about.row_count * Slots(about.slots).row_bytes != start - len(line) or not are_whole:
        raise DsroundtripError(f"{name} was not written by dsroundtrip seal: it miscounts its rows")
    return about, rows.digest()


class Draft:
    """A seal that is being written: first its rows, and then its description."""

    def __init__(self, path: Path, rows: Iterable[bytes]) -> None:
        self.path = path
        self._whole, digest = hashlib.sha256(FIRST_LINE), hashlib.sha256()
        with path.open("wb") as file:
            file.write(FIRST_LINE)
            for block in rows:
                file.write(block)
                self._whole.update(block)
                digest.update(block)
        self.rows_digest = digest.digest()

    def finish(self, about: Description) -> None:
        text = json.dumps(msgspec.to_builtins(about), separators=(",", ":")).encode()
        self._whole.update(end := text + _LENGTH.pack(len(text)))
        with self.path.open("ab") as file:
            file.write(end + self._whole.digest())
            file.flush()
            os.fsync(file.fileno())  # Its dataset's source may be deleted next.
