"""What readers speak in."""

from __future__ import annotations

import errno
import importlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from dsroundtrip.core.kinds import ReadFailure
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.outcome_builder import error_text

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


class Break(NamedTuple):
    """A place from which an unknown number of rows cannot be read."""

    kind: ReadFailure
    detail: str
    message: str

    @classmethod
    def of(cls, error: BaseException, place: str = "") -> Break:
        return Unreadable.of(error, place).as_break()


@dataclass(frozen=True)
class Unreadable:
    """Stands for a row that could not be read."""

    kind: ReadFailure
    detail: str
    message: str

    @classmethod
    def of(cls, error: BaseException, place: str = "") -> Unreadable:
        if isinstance(error, (SetupError, KeyboardInterrupt)):
            raise error
        if isinstance(error, BadText):
            return cls("unreadable", "a parsing error", str(error))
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
        return cls("unreadable", type(error).__name__, message)

    def as_break(self) -> Break:
        return Break(self.kind, self.detail, self.message)


def is_lack_of_memory(error: BaseException) -> bool:
    is_refused = isinstance(error, OSError) and error.errno == errno.ENOMEM
    return is_refused or isinstance(error, MemoryError) or bool(_NO_MEMORY.search(error_text(error)))


ReadOptions = dict[str, Any]


class Claims(TypedDict, total=False):
    """What a Python source or an adapter says of itself."""

    # Of an adapter: the order of its default route's rows, and whether it has `expected`.
    rows: str
    has_expected: bool
    # What `len` gives, and whether a row can be fetched by its number.
    length: int | None
    is_indexed: bool


@dataclass(frozen=True)
class Shard:
    """A run of rows that can be read without the others."""

    # The reader's module.
    reader: str
    file: str
    # Which part of the file it is, in the reader's own terms.
    part: Any = None
    # None until they are counted. Python's iterables are not counted beforehand.
    rows: int | None = None
    # To start in its middle costs next to nothing.
    seeks: bool = False
    # Its cells are text, whatever they stand for.
    is_text: bool = False
    # How many lines of the file come before it.
    lines_before: int = 0
    # An `Unreadable` as a list, where an unknown number of rows after `rows` cannot be read.
    broken: Any = None
    # Where it disagrees with the dataset's index, and what else a person should know.
    flaws: Sequence[str] = ()
    notes: Sequence[str] = ()
    # Signs that its rows are another version's. They are flaws, unless a source shows which rows are right.
    doubts: Sequence[str] = ()
    # The fields whose labels are read by name, each with its names.
    labels: dict[str, Sequence[str]] = field(default_factory=dict)
    # What a Python source or an adapter says of itself.
    claims: Any = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "broken", Break(*self.broken) if self.broken else None)

    @property
    def module(self) -> Any:
        return importlib.import_module(self.reader)


class Batch:
    """Some rows, not yet decoded. They must be used before the next batch is taken."""

    def __init__(self, items: Any, decode: Callable[[Any], list[Any]] = list, lines: int = 0) -> None:
        """`items` can be sliced, and `decode` makes rows of a slice. `lines` counts blank lines too."""
        self.items = items
        self.decode = decode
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

    def doubtful(self, other: Batch) -> list[range]:
        """The rows that are not proven identical to the other's without decoding them."""
        return [range(len(self))]


def rows_per_batch(size: int, rows: int, most: int = BATCH_ROWS) -> int:
    return max(1, min(most, BATCH_BYTES * rows // max(size, 1)))


@dataclass(frozen=True)
class Reader:
    shards: Callable[[str, ReadOptions], Iterable[Shard]]
    batches: Callable[[Shard], Iterator[Batch]]
    coercions: Callable[[Shard], Sequence[Mapping[str, str]]]
    stored_schema: Callable[[Shard], Any]
    layout: Callable[[Shard], dict[str, list[str]]]
    types: Callable[[Shard], FieldTypes]
    misfits: Callable[[Shard], Sequence[int]]


def load_reader(name: str) -> Reader:
    module = importlib.import_module(name)
    return Reader(
        lambda path, options: module.shards(path, **options),
        getattr(module, "batches", lambda _: iter(())),
        getattr(module, "coercions_of", lambda _: getattr(module, "coercions", ())),
        getattr(module, "stored_schema", lambda _: None),
        getattr(module, "layout", lambda _: {}),
        getattr(module, "types", lambda _: {}),
        getattr(module, "misfits", lambda _: ()),
    )
