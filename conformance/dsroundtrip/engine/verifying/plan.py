"""What is to be verified, and how. It is quick to import, so a command can make one before its readers start."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dsroundtrip.adapters.libraries import LIBRARIES
from dsroundtrip.core.comparison.intended import NOTHING_INTENDED, Intended
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.seals import Seal

UNORDERED_FORMATS = {one.name for library in LIBRARIES.values() for one in library.formats if not one.is_ordered}


@dataclass(frozen=True)
class VerifyPlan:
    dataset: Source
    source: Source | None
    # Names the dataset's reader in the reports.
    adapter: str
    # The built-in adapters that may have written it, the likeliest first.
    writers: Sequence[str]
    key: str | None
    unordered: bool
    allow: Collection[str]
    deadline: float
    environment: Environment
    intended: Intended = NOTHING_INTENDED
    vocab_size: int | None = None
    block_size: int | None = None
    # It is the `source` then.
    seal: Seal | None = None

    @property
    def sides(self) -> list[Source]:
        return [self.dataset] if self.source is None else [self.dataset, self.source]
