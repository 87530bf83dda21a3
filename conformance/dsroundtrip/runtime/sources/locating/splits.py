"""A folder's splits, and which of them a user means."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError, unknown
from dsroundtrip.runtime.sources.locating.source import PromisedRows
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip_reports.text import some

# The words that load_dataset takes for each split, in the name of a file or folder.
KEYWORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}
_MOST_NAMED = 20


@dataclass(frozen=True)
class CardConfig:
    """What a dataset card says about how a split's files are read."""

    folder: Path
    name: str
    # As the card spells them.
    features: object = None
    # It sets options of load_dataset, such as a CSV's separator.
    has_options: bool = False
    # Of its first split. Where it declares no features, that file's count for every split.
    first_file: Path | None = None


@dataclass(frozen=True)
class Split:
    # Empty for all the files of a folder that has no splits.
    name: str
    # Files, or folders of a folder format. The groups come in this order, and each is sorted by name.
    groups: Sequence[Sequence[Path]]
    # Where a folder holds several datasets: the names of this one's subfolder, snapshot or config.
    scope: tuple[str, ...] = ()
    # Its library takes this dataset where it is told no scope.
    is_default: bool = True
    # These four are as a source has them.
    gaps: Sequence[str] = ()
    notes: Sequence[str] = ()
    flaws: Sequence[str] = ()
    promised: PromisedRows | None = None
    card: CardConfig | None = None
    # Files of rows beside it that are in no split, and that no card says anything of.
    strays: Sequence[Path] = ()

    @property
    def full_name(self) -> str:
        return "/".join(filter(None, (*self.scope, self.name)))


class SeveralSplitsError(DsroundtripError):
    def __init__(self, text: str, splits: Sequence[Split]) -> None:
        self.example = splits[0]
        self.problem = f"{text} has the splits {some((split.full_name for split in splits), _MOST_NAMED)}"
        if len(splits) == 1:
            strays = some(path.name for path in splits[0].strays)
            self.problem = f"{text} has the split {splits[0].full_name}, and files that are in no split: {strays}"
        option = f"--split {self.example.full_name}"
        super().__init__(f"{self.problem}. Name one, as in {option}, or name the files with a glob in quotes.")

    def without_the_option(self) -> DsroundtripError:
        """For a command that has no --split."""
        paths = [str(path) for group in self.example.groups for path in group]
        start = os.path.commonprefix(paths)  # noqa: RUF071 (a part of a name is wanted)
        example = start if len(paths) == 1 else f"{start}*"
        hint = f", as in '{example if is_remote(example) else os.path.relpath(example)}'" if paths else ""
        return DsroundtripError(f"{self.problem}. Name one split's folder, or its files with a glob in quotes{hint}.")


def choose(text: str, splits: Sequence[Split], wanted: str | None) -> Split:
    """`wanted` may name a scope that only the other side of a comparison has."""
    first = splits[0]
    if len(splits) == 1 and not first.full_name:
        return first
    if wanted is None:
        if first.strays or any(split.groups != first.groups for split in splits):
            raise SeveralSplitsError(text, splits)
        return first
    *scope, name = wanted.split("/")
    fitting = [split for split in splits if split.full_name == wanted]
    if not fitting:
        own = [split for split in splits if not split.scope or _is_within(scope, split.scope)]
        fitting = [split for split in own if split.name == name] or [
            split for split in own if _usual_name(split.name) == _usual_name(name)
        ]
        fitting = [split for split in fitting if split.is_default] or fitting
    if not fitting:
        raise unknown("split", wanted, (split.full_name for split in splits), f"--split, in {text}: ")
    if len(fitting) > 1:
        raise SeveralSplitsError(text, fitting)
    return fitting[0]


def _is_within(given: Sequence[str], scope: Sequence[str]) -> bool:
    return set(given) <= set(scope)


def _usual_name(name: str) -> str:
    return next((usual for usual, words in KEYWORDS.items() if name in words), name)
