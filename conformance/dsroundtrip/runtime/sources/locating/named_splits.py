"""The splits that load_dataset finds in the names of a folder's files and subfolders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dsroundtrip.runtime.sources.locating.files import row_test
from dsroundtrip.runtime.sources.locating.splits import KEYWORDS, Split

_SHARDED = re.compile(r"data/([^/]+)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_PARTITION = re.compile(r"[^/]*=[^/]*/")
_BETWEEN_WORDS = r"[-._ 0-9]"


def named_splits(folder: Path, paths: Sequence[Path], has_card: bool = False) -> list[Split]:
    """One without a name, where the names say nothing."""
    # A folder that is read as a whole may have the split's name itself.
    names = {path: path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "") for path in paths}
    if not has_card:  # A folder named source=my_test then holds a value of a column.
        names = {path: _PARTITION.sub("", name) for path, name in names.items()}
    holds_rows = row_test(paths)
    for find in (_sharded, _in_folder_names, _in_file_names):
        found: dict[str, list[Path]] = defaultdict(list)
        for path, name in names.items():
            for split in find(name):
                found[split].append(path)
        # A test_report.html or a train.py makes no split.
        if found := {split: own for split, own in found.items() if any(map(holds_rows, own))}:
            taken = {path for own in found.values() for path in own}
            strays = [path for path in paths if path not in taken and holds_rows(path)]
            ordered = [split for split in KEYWORDS if split in found] + sorted(found.keys() - KEYWORDS.keys())
            return [Split(split, [found[split]], strays=strays) for split in ordered]
    return [Split("", [paths])]


def _sharded(name: str) -> list[str]:
    match = _SHARDED.fullmatch(name)
    return [match[1]] if match else []


def _in_folder_names(name: str) -> list[str]:
    return _with_keyword(name.rpartition("/")[0], rf"(^|/|{_BETWEEN_WORDS})(%s)($|/|{_BETWEEN_WORDS})")


def _in_file_names(name: str) -> list[str]:
    return _with_keyword(name.rpartition("/")[2], rf"(^|{_BETWEEN_WORDS})(%s){_BETWEEN_WORDS}")


def _with_keyword(text: str, pattern: str) -> list[str]:
    return [split for split, words in KEYWORDS.items() if re.search(pattern % "|".join(words), text)]
