"""What locating gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dsroundtrip.adapters.libraries import EXCLUDED, Format
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.sources.formats import PYTHON, unpackers
from dsroundtrip.worker.reading.batches import ReadOptions
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip.worker.reading.stores import package_for
from dsroundtrip_reports.text import listed


class FileOrder(NamedTuple):
    # The libraries that read the files in this order.
    libraries: str
    paths: Sequence[str]


class PromisedRows(NamedTuple):
    rows: int
    # The file that says so.
    file: str


class Summary(NamedTuple):
    """A file that lists the others."""

    reader: str
    file: str


class CardSplit(NamedTuple):
    """As load_dataset is asked for it."""

    folder: str
    config: str
    split: str


@dataclass(frozen=True)
class Source:
    """Rows, wherever they are kept."""

    # As the user gave it.
    name: str
    format: Format
    # Files or folders, in the order of their rows.
    paths: Sequence[str]
    # What its reader's `shards` takes beside a path.
    options: ReadOptions = field(default_factory=ReadOptions)
    # Sentences on files that should be there and are not, and on what else a person should know.
    gaps: Sequence[str] = ()
    notes: Sequence[str] = ()
    # Sentences on files that only their neighbours' numbers miss. They are gaps, unless a source shows that no row is.
    holes: Sequence[str] = ()
    # Sentences on what keeps its library from serving rows that are there. They say nothing against it as a source.
    flaws: Sequence[str] = ()
    # Files that may hold rows, and that its library skips. A source with such files is not read whole.
    skipped: Sequence[str] = ()
    # Those that differ from `paths`, which follows the numbers in the files' names.
    library_orders: Sequence[FileOrder] = ()
    promised: PromisedRows | None = None
    summary: Summary | None = None
    # The split that it is, of a folder that has splits.
    split: str | None = None
    # Where a card names its files.
    card: CardSplit | None = None
    # A file of another split, whose columns its library gives to this one too.
    columns_of: str | None = None

    @property
    def requires(self) -> list[str]:
        stores = () if self.is_code else (package_for(path) for path in self.paths if is_remote(path))
        return list(dict.fromkeys([*self.format.requires, *unpackers(self.paths), *stores]))

    @property
    def is_code(self) -> bool:
        return self.format is PYTHON

    def require_packages(self, environment: Environment) -> None:
        if absent := [name for name in self.requires if name not in environment.packages]:
            verb, them = ("is", "it") if len(absent) == 1 else ("are", "them")
            problem = f"reading {self.name} needs {listed(absent)}, which {verb} not installed. Install {them}"
            other = f"name an environment that has {them} with --python"
            if any(name in EXCLUDED for name in absent):  # No new environment gets these.
                raise DsroundtripError(f"{problem}, or {other}.")
            raise DsroundtripError(f"{problem}, {other}, or add --with {absent[0]}==VERSION.")
