"""The part of a run record that tells of a seal: one that was written, or one that a copy was held against."""

from dataclasses import dataclass, field
from typing import Literal

# Where the copy has the sealed files: one has other bytes, is gone, or is one that the seal lacks.
# Where it has others: one of them holds damaged rows, or a sealed one holds rows that the copy lacks.
FileState = Literal["changed", "missing", "extra", "damaged", "lacked"]


@dataclass(frozen=True)
class FileAtFault:
    # From its dataset's folder.
    name: str
    state: FileState


@dataclass(frozen=True)
class SealFacts:
    # As the user gave it.
    name: str
    # How many files it has hashes of, and the versions that read them.
    files: int
    packages: dict[str, str] = field(default_factory=dict)
    # The copy is laid out in the sealed files, so their bytes were compared too.
    has_sealed_files: bool = False
    at_fault: list[FileAtFault] = field(default_factory=list)
    # The other sealed files that the copy lacks, or has with other bytes. No row differs for it.
    harmless: list[FileAtFault] = field(default_factory=list)
