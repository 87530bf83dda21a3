"""What a reader is: it divides a file into shards, and gives the rows of a shard in batches."""

from __future__ import annotations

import errno
import importlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar

from dsroundtrip.core.comparison.intended import without
from dsroundtrip.core.kinds import ReadFailure
from dsroundtrip.core.model import RowPromise
from dsroundtrip.core.module_source import ModuleSource
from dsroundtrip.core.sealing.row_hashes import Hashing
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.outcome_builder import error_text
from dsroundtrip.worker.reading.stores import Unreachable

# A batch holds about this much, and as Python values several times more.
BATCH_BYTES = 2 << 20
BATCH_ROWS = 2048
NO_MEMORY = "the reader ran out of memory, which says nothing of the data. Give it more"
TOO_DEEP = "it is nested too deep for Python to compare"
# How libraries in C and C++ say it.
_NO_MEMORY = re.compile(r"bad_alloc|[Oo]ut of memory|[Cc]annot allocate memory|not enough memory|can't allocate memory")


class BadText(Exception):
    """A file is not what its name says. The message gives the line, and is fit to print."""


class TooDeep(Exception):
    """The row at this place may be sound."""


@dataclass(frozen=True)
class Unreadable:
    """Stands for a row that could not be read, or for the unknown number of rows after a shard broke off."""

    kind: ReadFailure
    detail: str
    message: str
    # The file, or the line of a text file. Of several failures in one place, a report lists the first.
    place: str = ""

    @classmethod
    def of(cls, error: BaseException, place: str = "") -> Unreadable:
        if isinstance(error, (SetupError, Unreachable, KeyboardInterrupt)):
            raise error
        if isinstance(error, BadText):
            return cls("unreadable", "a parsing error", str(error), place)
        if isinstance(error, TooDeep):
            return cls("skipped", "nested too deep", f"{error}: {TOO_DEEP}")
        start = f"{place}: " if place else ""
        if isinstance(error, RecursionError):
            return cls("skipped", "nested too deep", start + TOO_DEEP)
        if is_lack_of_memory(error):
            return cls("skipped", "out of memory", start + NO_MEMORY)
        message = start + error_text(error)
        if isinstance(error, ImportError):  # It says nothing of the data.
            return cls("skipped", type(error).__name__, f"{message.rstrip('.')}. Install what the reader lacks")
        return cls("unreadable", type(error).__name__, message, place)


def is_lack_of_memory(error: BaseException) -> bool:
    is_refused = isinstance(error, OSError) and error.errno == errno.ENOMEM
    return is_refused or isinstance(error, MemoryError) or bool(_NO_MEMORY.search(error_text(error)))


# What is made of a field that holds a file: its decoded image, its bytes, its bytes once they are seen to be whole, or
# its bytes and its bare name.
MediaUse = Literal["image", "file", "checked file", "named file", "left out"]
# How rows hold a field's values. A "path" is text that names a media file, and a "file" any other way to give one.
ValueForm = Literal["bytes", "text", "path", "file", "image", "array", "list", "int", "other"]


class Member(NamedTuple):
    """How a tar's members with one extension are given, so that they are like a field of the other side."""

    field: str
    form: ValueForm = "other"
    # A sample without this member has None there.
    is_filled: bool = False


class ReadOptions(TypedDict, total=False):
    """What a reader is told beside a path. Each takes the keys that concern it."""

    # JSON: it is one of several files, of which some may be JSON Lines or hold a single sample.
    is_shard: bool
    # Parquet and Arrow: the file whose columns count for all.
    first: str
    # All files of the dataset, for `_metadata` to be held against or for load_dataset's `builder` to read.
    files: Sequence[str]
    builder: str
    # datasets: the folder of a card that declares the features of this `config`.
    card: str
    config: str
    # datasets: whether to give a sound or a video as its file, undecoded. By default, where its decoder is absent.
    keeps_media: bool
    # A folder of media `files`: datasets' feature for them, and their `metadata` files or else their labels' names.
    feature: str
    metadata: Sequence[str]
    label_names: Sequence[str]
    # The rows have a label, and it is None.
    lacks_labels: bool
    # The extensions of the text files that have a media file's name, such as its caption.
    companions: Sequence[str]
    # Tars: by extension, in the order of the fields. Without "__key__" among them, the rows have none.
    members: Mapping[str, Member]
    # The folder that all keys start with, and that the other side's ids lack.
    key_folder: str
    # The split that is wanted. `needs_splits` says that the other side has none, so that this one must.
    split: str | None
    needs_splits: bool
    # Megatron: the .idx of a shard's .bin.
    index: str
    # Partitioned Parquet: the folder below which names hold columns, and whether each of those has whole numbers.
    root: str
    partitions: dict[str, bool]
    # The types that the other side has in those columns, as Arrow prints them.
    partition_types: dict[str, str]
    # Delta and Lance: the version that was the latest when the run began.
    version: int
    # Of the other side's first row: how many axes each field has. A row that is no dict has the one field "".
    like: dict[str, int]
    # litdata: the folder in which a training job keeps its copy of a remote dataset.
    cache: str
    # A user's code runs in `directory`. It is a Python `source`, or an `adapter` that reads a `dataset` or is asked
    # what it expects `of` some shards.
    directory: str
    source: ModuleSource
    adapter: ModuleSource
    dataset: str
    of: Sequence[Shard]
    # Of a seal: how its rows were hashed.
    hashing: Hashing
    # Rows that were given as objects: the modules that define their classes.
    modules: Sequence[ModuleSource]


class Part(NamedTuple):
    """A range in the format's own unit: bytes, record batches, row groups or chunks."""

    start: int
    stop: int


WHOLE = Part(0, 1 << 62)


class Dialect(NamedTuple):
    """How a CSV or TSV file is written."""

    separator: str
    # Its first line names the separator, as Excel's can.
    has_sep_line: bool
    has_quoting: bool


class Claims(TypedDict, total=False):
    """What a Python source, an adapter or a tar says of itself."""

    # Of an adapter: the order of its default route's rows, and whether it has `expected`.
    rows: RowPromise
    has_expected: bool
    # What `len` gives, and whether a row can be fetched by its number.
    length: int | None
    is_indexed: bool
    # Of a tar: the extensions of its members, and the names of those of its first and last sample.
    extensions: Sequence[str]
    edges: tuple[Sequence[str], Sequence[str]]


class TokenCounts(NamedTuple):
    """What the index of a token cache says of one shard."""

    total: int
    # Of those, the tokens that no document covers.
    in_no_document: int = 0
    # Its loader serves whole blocks of its tokens, and drops the rest.
    is_cut_into_blocks: bool = False
    # One of its documents has several sequences.
    has_sequences: bool = False


class DocumentView(NamedTuple):
    """How rows are read as token ids alone."""

    # The field that holds them. None where the row itself does.
    field: str | None
    # A document is a list of its sequences, which are otherwise joined.
    keeps_sequences: bool


@dataclass(frozen=True)
class Shard:
    """A run of rows that can be read without the others."""

    # The reader's module.
    reader: str
    file: str
    part: Part = WHOLE
    # None until they are counted. Python's iterables are not counted beforehand.
    rows: int | None = None
    # To start in its middle costs next to nothing.
    seeks: bool = False
    # For a reader that needs them again: the options that it was given, and the dataset's folder.
    options: ReadOptions = field(default_factory=ReadOptions)
    folder: str = ""
    dialect: Dialect | None = None
    # How many lines of the file come before it.
    lines_before: int = 0
    # Where an unknown number of rows after `rows` cannot be read.
    broken: Unreadable | None = None
    # Where it disagrees with the dataset's index, and what else a person should know.
    flaws: Sequence[str] = ()
    notes: Sequence[str] = ()
    # Signs that its rows are another version's. They are flaws, unless a source shows which rows are right.
    doubts: Sequence[str] = ()
    # Signs that a tar's members make half or repeated samples. They count as doubts do.
    misgrouped: Sequence[str] = ()
    # Where the cache that it was read through differs from the store.
    stale: Sequence[str] = ()
    # The fields whose labels are read by name, each with its names.
    labels: dict[str, Sequence[str]] = field(default_factory=dict)
    # The fields that its rows are read without.
    ignored: Sequence[str] = ()
    # The fields that hold files, and the folders from which their relative paths start.
    media: Mapping[str, MediaUse] = field(default_factory=dict)
    media_folders: Sequence[str] = ()
    claims: Claims = field(default_factory=Claims)
    # Only a token cache has `tokens`. Beside one, both sides have `documents`.
    tokens: TokenCounts | None = None
    documents: DocumentView | None = None
    # For a seal: its rows are read as their hashes.
    hashing: Hashing | None = None

    @property
    def is_text(self) -> bool:
        """Its cells are text, whatever they stand for."""
        return self.dialect is not None and self.hashing is None


class FloatLists(NamedTuple):
    """A column that holds a list of floats in each row."""

    column: int
    # Two numpy arrays: the floats of all rows end to end, and how many each row has.
    items: Any
    lengths: Any


_Items = TypeVar("_Items", bound=Sized)
_AS_THEY_ARE: Callable[[Any], list[Any]] = list


class Batch:
    """Some rows, not yet decoded. They must be used before the next batch is taken."""

    def __init__(self, items: _Items, decode: Callable[[_Items], list[Any]] = _AS_THEY_ARE, lines: int = 0) -> None:
        """`items` can be sliced, and `decode` makes rows of a slice. `lines` counts blank lines too."""
        self.items: Any = items
        self.decode: Callable[[Any], list[Any]] = decode
        self.lines = lines

    def __len__(self) -> int:
        return len(self.items)

    def part(self, start: int, stop: int) -> Batch:
        is_whole = not start and stop >= len(self.items)
        return self if is_whole else type(self)(self.items[start:stop], self.decode)

    def rows(self) -> list[Any]:
        """With an `Unreadable` for each row that raises."""
        try:
            return self.decode(self.items)
        except BaseException as error:  # A Rust panic is not an Exception.
            unreadable = Unreadable.of(error)
        if len(self) == 1:
            return [unreadable]
        middle = len(self) // 2
        return self.part(0, middle).rows() + self.part(middle, len(self)).rows()

    def int_arrays(self, field: str) -> list[Any] | None:
        """Each row's list of whole numbers in this field as a numpy array, where that spares decoding the rows."""
        return None

    def doubtful(self, other: Batch) -> list[range]:
        """The rows that are not proven identical to the other's without decoding them."""
        return [range(len(self))]

    def float_lists(self) -> dict[str, FloatLists]:
        """By name, the columns of that kind that can be had without decoding the rows."""
        return {}

    def without(self, fields: Sequence[str]) -> Batch:
        return Batch(self.items, lambda items: [without(row, fields) for row in self.decode(items)], self.lines)


class BlankBatch(Batch):
    """Rows of which every field was left out. Its `items` are a range."""

    @staticmethod
    def of(rows: int) -> BlankBatch:
        return BlankBatch(range(rows), lambda items: [{} for _ in items])

    def doubtful(self, other: Batch) -> list[range]:
        return [] if isinstance(other, BlankBatch) else super().doubtful(other)


def rows_per_batch(size: int, rows: int, most: int = BATCH_ROWS) -> int:
    return max(1, min(most, BATCH_BYTES * rows // max(size, 1)))


@dataclass(frozen=True)
class Reader:
    # The shards of one file or folder, without reading their rows.
    shards: Callable[[str, ReadOptions], Iterable[Shard]]
    batches: Callable[[Shard], Iterator[Batch]]
    # As an adapter's.
    coercions: Callable[[Shard], Sequence[Mapping[str, str]]] = lambda shard: ()
    # A `pyarrow.Schema`, or None.
    stored_schema: Callable[[Shard], Any] = lambda shard: None
    # For each layout that the catalogue names as a risk, the fields that have it.
    layout: Callable[[Shard], dict[str, list[str]]] = lambda shard: {}
    types: Callable[[Shard], FieldTypes] = lambda shard: {}
    # The rows that can be seen to be damaged without their source.
    misfits: Callable[[Shard], Sequence[int]] = lambda shard: ()
    # The flaws that only all its bytes show, such as a wrong hash. Asked for as it is read without a source.
    flaws: Callable[[Shard], Sequence[str]] = lambda shard: ()
    # For a shard that claims `is_indexed`: batches that fetch nothing until they are decoded, so any can be skipped.
    batches_by_number: Callable[[Shard], Iterator[Batch]] | None = None


def load_reader(module: str) -> Reader:
    reader = getattr(importlib.import_module(module), "READER", None)
    if not isinstance(reader, Reader):
        raise SetupError(f"{module} is named as a reader, so it must define READER = {__name__}.Reader(...)")
    return reader
