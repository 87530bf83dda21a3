"""From what a user types to the files that hold the rows, as their library would choose them. It reads no rows.

source         what locating gives
assembling     a split's files, in order, with their reader

Finding files
paths          a URL as a path, so that the rest need not know where a dataset lies
listing        what an object store holds, from which such a path answers
globs          the paths that wildcards and braces stand for
walking        the files below a folder
markers        the folders among them that are read as a whole

Splits
layouts        a folder's splits: of a DatasetDict, a Hub cache or datasets' cache
cards          those that a dataset card names
named_splits   those in the names of files and folders
splits         which of them a user means

Rows and formats
files          which files hold rows
json_shards    whether a .json file does
pairs          the files that are read two at a time
array_files    whether .npy files are columns
partitions     the columns that are in the names of folders
media_folders  the files of a folder of images or sounds, with their labels
features       whether only datasets can make the rows

Files that are gone
series         those that numbered names promise
tar_index      the tars that an index lists
litdata_index  the Parquet files that litdata has listed
"""

import fnmatch
import glob
import os
from dataclasses import replace
from pathlib import Path

from dsroundtrip.adapters.registry import python_source
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.module_source import ModuleSource
from dsroundtrip.runtime.sources.formats import PYTHON, choices, format_of
from dsroundtrip.runtime.sources.locating import globs
from dsroundtrip.runtime.sources.locating.assembling import as_loaded, of_file, of_folder, of_matches
from dsroundtrip.runtime.sources.locating.layouts import splits_of
from dsroundtrip.runtime.sources.locating.listing import fresh_listing, require_bucket
from dsroundtrip.runtime.sources.locating.markers import is_marker
from dsroundtrip.runtime.sources.locating.pairs import first_of
from dsroundtrip.runtime.sources.locating.partitions import partition_splits
from dsroundtrip.runtime.sources.locating.paths import path_at
from dsroundtrip.runtime.sources.locating.source import Source
from dsroundtrip.runtime.sources.locating.splits import SeveralSplitsError, choose
from dsroundtrip.runtime.sources.locating.walking import members
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip_reports.text import some

__all__ = ["Source", "as_loaded", "locate", "locate_split", "read_by"]


def locate(text: str, root: Path) -> Source:
    """For a command that has no --split. Relative names start from `root`."""
    try:
        return locate_split(text, root, None)
    except SeveralSplitsError as error:
        raise error.without_the_option() from None


def locate_split(text: str, root: Path, split: str | None) -> Source:
    """What has no splits is taken whole."""
    with fresh_listing():
        try:
            return _locate(text, root, split)
        except OSError as error:
            raise DsroundtripError(f"{error.filename or text} cannot be read: {error.strerror or error}") from None


def read_by(adapter: ModuleSource, text: str, root: Path) -> Source:
    """A file or folder of any sort, which a user's adapter opens."""
    if is_remote(text):
        raise DsroundtripError(
            "an adapter's read() is given a local path, and the dataset is a URL. Leave out --adapter, or open the "
            "URL in a Python source."
        )
    if not (path := root / Path(text).expanduser()).exists():
        raise DsroundtripError(f"there is no file or folder {text}")
    return Source(text, PYTHON, [str(path)], {"adapter": adapter, "dataset": str(path), "directory": str(root)})


def _locate(text: str, root: Path, split: str | None) -> Source:
    path = first_of(path_at(os.path.expanduser(text), root))
    if is_marker(path):
        path = path.parent
    if path.is_dir():
        return _of_split(text, path, split)
    if is_remote(text) and path.suffix == ".py":
        raise DsroundtripError(f"{text}: only a local file is run as a Python source. Download it.")
    if path.is_file() and path.suffix != ".py":
        if (found := format_of(path.name)) is None:
            raise DsroundtripError(f"{text} is no file that can be read. {choices()}")
        return of_file(text, path, found)
    if not is_remote(text) and (code := python_source(text, root)):
        return Source(text, PYTHON, [text], {"source": code, "directory": str(root.resolve())})
    if path.exists():
        raise DsroundtripError(f"{text} is not a plain file. It may be read several times, so save it to one.")
    return _of_pattern(text, root, split)


def _of_split(text: str, folder: Path, split: str | None) -> Source:
    splits = partition_splits(folder, splits_of(folder), split)
    return of_folder(text, folder, choose(text, splits, split), splits)


def _of_pattern(text: str, root: Path, split: str | None) -> Source:
    patterns = globs.expanded(os.path.expanduser(text))
    is_pattern = patterns != [os.path.expanduser(text)] or glob.has_magic(text)
    groups = [globs.matches(pattern, root) for pattern in patterns] if is_pattern else []
    if not (matches := list(dict.fromkeys(match for group in groups for match in group))):
        if is_remote(text):
            require_bucket(str(path_at(text, root)))
        kind = "file or folder" if is_remote(text) else "file"
        raise DsroundtripError(f"no file matches {text}" if is_pattern else f"there is no {kind} {text}")
    if len(matches) == len(patterns) == 1 and matches[0].is_dir():
        return _of_split(text, matches[0], split)
    for folder in (match for match in matches if match.is_dir()):
        if (folder / "dataset_dict.json").exists():
            raise DsroundtripError(f"{text} matches {folder}, which has splits. Name them, as in '{text}/train'.")
    named, wildcards = set(matches), [Path(pattern).name for pattern in patterns if glob.has_magic(pattern)]

    def is_meant(file: Path) -> bool:
        return file.parent in named or any(fnmatch.fnmatch(file.name, wildcard) for wildcard in wildcards)

    source = of_matches(text, _members_once(groups), matches, is_meant)
    absent = [one for one, group in zip(patterns, groups, strict=True) if not group and not glob.has_magic(one)]
    if absent:
        return replace(source, gaps=[f"the braces name {some(absent)}, which is not there", *source.gaps])
    return source


def _members_once(groups: list[list[Path]]) -> list[list[Path]]:
    """Each file stays in the first group that has it."""
    numbers: dict[Path, int] = {}
    for number, group in enumerate(groups):
        for match in group:
            for member in members(match):
                numbers.setdefault(first_of(member), number)
    kept: list[list[Path]] = [[] for _ in groups]
    for path, number in numbers.items():
        kept[number].append(path)
    return kept
