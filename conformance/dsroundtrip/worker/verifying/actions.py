"""What a job of `verify` is: one action on a range of rows. `steps.py` carries it out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Union

from dsroundtrip.core.comparison.intended import NOTHING_INTENDED, Intended
from dsroundtrip.core.comparison.meanings import Meanings
from dsroundtrip.core.pairing.fingerprints import Field
from dsroundtrip.core.pairing.rule import Side
from dsroundtrip.worker.reading.batches import Shard, Unreadable
from dsroundtrip.worker.verifying.lines import RowFiles
from dsroundtrip.worker.verifying.spill import SpillPart
from dsroundtrip.worker.verifying.totals import DifferenceKey

# In place of a source row's partner in the dataset: it is proven identical, has none, or may be among unreadable rows.
SAME, NONE, UNSEEN = -1, -2, -3

# The suffix of a file that a job writes. A number is that of a difference in `RangeJob.gather`.
JobFile = Union[Literal["lines", "fingerprints", "rows", "entries", "shown"], int]
# For each side, the file of its rows' loose fingerprints. They show whether a second reading gives the same rows.
LooseFiles = Mapping[Side, str]


@dataclass(frozen=True)
class ReadAlone:
    """Read the dataset's rows, with nothing to compare them to."""

    # They are a seal's hashes, as bytes. Write them end to end.
    writes_rows: bool = False


@dataclass(frozen=True)
class CheckIds:
    """Find the dataset's token ids that the vocabulary lacks."""

    vocab_size: int
    # Those that hold ids in the first rows. None stands for the row itself.
    fields: Sequence[str | None]
    # The top-level fields that need no search for more ids, since the first rows show what they hold.
    known: Sequence[str] = ()


@dataclass(frozen=True)
class CompareByPosition:
    """Compare each row of the source with the dataset's row of the same number."""

    # The rows may come in any order, so each one that differs at all may have a better partner.
    any_order: bool


@dataclass(frozen=True)
class TakeFingerprints:
    """Write the fingerprints of one side's rows."""

    # Also spill every row, since the side cannot be read twice.
    keeps_rows: bool


@dataclass(frozen=True)
class ShowRowType:
    """Print the type with which one row is stored, or nothing if it gets its fingerprints only once it is decoded."""


@dataclass(frozen=True)
class TakeStoredFingerprints:
    """Write the fingerprints of one side's rows without decoding them. At a row that has none so, it is unsteady."""

    row_type: str


@dataclass(frozen=True)
class SetAside:
    """Spill some of the dataset's rows."""

    # A file with a byte for each row, which says whether to spill it.
    wanted: str
    loose: LooseFiles


@dataclass(frozen=True)
class ComparePairs:
    """Compare each row of the source with its partner."""

    # A file with 8 bytes for each row: its partner's number, SAME, NONE or UNSEEN.
    partners: str
    # Why an UNSEEN row's partner cannot be read.
    unseen: Unreadable
    # Empty where the partners are read from the dataset itself.
    spilled: Sequence[SpillPart]
    loose: LooseFiles


@dataclass(frozen=True)
class ShowRow:
    """Print one row of the dataset."""

    spilled: Sequence[SpillPart]
    loose: LooseFiles
    only_its_key: bool = False


Action = Union[
    ReadAlone,
    CheckIds,
    CompareByPosition,
    TakeFingerprints,
    ShowRowType,
    TakeStoredFingerprints,
    SetAside,
    ComparePairs,
    ShowRow,
]


class ShardRange(NamedTuple):
    """Consecutive shards of one side."""

    first_row: int
    shards: Sequence[Shard]


@dataclass(frozen=True)
class RangeJob:
    action: Action
    # The shards that hold its rows.
    sides: Mapping[Side, ShardRange]
    first: int
    # None for as many rows as the sides give.
    stop: int | None
    # End the whole pass once rows seem to have met the wrong partners.
    is_wary: bool = False
    # For each of these, write a file with the `Specimen` of every row that differs so.
    gather: Sequence[DifferenceKey] = ()


@dataclass(frozen=True)
class JobContext:
    """What all jobs of a run share."""

    # Names the dataset's reader in differences.jsonl.
    adapter: str
    # The fields that identify a row, and the sides that are CSV.
    fields: Sequence[Field]
    text_sides: Sequence[Side]
    meanings: Meanings
    # The dataset's first shard with rows. Its schema and declared coercions stand for those of all.
    typical_shard: Shard | None
    # How long reading a batch may take.
    deadline: float
    files: Mapping[Side, RowFiles]
    # The field that `--key` names.
    key: Field | None
    intended: Intended = NOTHING_INTENDED
