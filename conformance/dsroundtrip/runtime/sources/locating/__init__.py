"""From what a user types to the files that hold the rows, as their library would choose them. It reads no rows.

source         what locating gives
layouts        a folder's splits: of a DatasetDict, a Hub cache or datasets' cache
cards          those that a dataset card names
named_splits   those in the names of files and folders
splits         which of them a user means
assembling     a split's files, in order, with their reader
walking        the files below a folder
markers        the folders among them that are read as a whole
files          which of them hold rows
pairs          the files that are read two at a time
json_shards    whether a .json file does
features       whether only datasets can make their rows
series         the files that numbered names promise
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
from dsroundtrip.runtime.sources.locating.assembling import as_loaded, of_file, of_folder, of_matches
from dsroundtrip.runtime.sources.locating.layouts import splits_of
from dsroundtrip.runtime.sources.locating.markers import folder_format, markers_in
from dsroundtrip.runtime.sources.locating.pairs import first_of
from dsroundtrip.runtime.sources.locating.source import Source
from dsroundtrip.runtime.sources.locating.splits import SeveralSplitsError, choose
from dsroundtrip.runtime.sources.locating.walking import members

__all__ = ["Source", "as_loaded", "locate", "locate_split", "read_by"]


def locate(text: str, root: Path) -> Source:
    """For a command that has no --split. Relative names start from `root`."""
    try:
        return locate_split(text, root, None)
    except SeveralSplitsError as error:
        raise error.without_the_option() from None


def locate_split(text: str, root: Path, split: str | None) -> Source:
    """What has no splits is taken whole."""
    try:
        return _locate(text, root, split)
    except OSError as error:
        raise DsroundtripError(f"{error.filename or text} cannot be read: {error.strerror}") from None


def _locate(text: str, root: Path, split: str | None) -> Source:
    path = first_of(Path(os.path.abspath(root / Path(text).expanduser())))
    if path.exists() and (found := folder_format(path.parent)) and path in markers_in(path.parent, found):
        path = path.parent
    if path.is_dir():
        return of_folder(text, path, choose(text, splits_of(path), split))
    if path.is_file() and path.suffix != ".py":
        if (found := format_of(path.name)) is None:
            raise DsroundtripError(f"{text}: {choices()}")
        return of_file(text, path, found)
    if code := python_source(text, root):
        return Source(text, PYTHON, [text], {"source": code, "directory": str(root.resolve())})
    if "://" in text:
        raise DsroundtripError(f"{text}: only local files are read. Download it, or open it in a Python source.")
    if path.exists():
        raise DsroundtripError(f"{text} is not a plain file. It may be read several times, so save it to one.")
    return _of_glob(text, root, split)


def _of_glob(text: str, root: Path, split: str | None) -> Source:
    found = glob.glob(os.path.expanduser(text), root_dir=root, recursive=True)
    if not (matches := sorted(Path(os.path.abspath(root / match)) for match in found)):
        raise DsroundtripError(f"no file matches {text}" if glob.has_magic(text) else f"there is no file {text}")
    if len(matches) == 1 and matches[0].is_dir():
        return replace(_locate(str(matches[0]), root, split), name=text)
    for folder in filter(Path.is_dir, matches):
        if (folder / "dataset_dict.json").exists():
            raise DsroundtripError(f"{text} matches {folder}, which has splits. Name them, as in '{text}/train'.")
    named, pattern = set(matches), Path(text).name
    paths = list(dict.fromkeys(first_of(member) for match in matches for member in members(match)))
    return of_matches(text, paths, matches, lambda file: file.parent in named or fnmatch.fnmatch(file.name, pattern))


def read_by(adapter: ModuleSource, name: str, path: Path) -> Source:
    return Source(name, PYTHON, [str(path)], {"adapter": adapter, "dataset": str(path), "directory": str(Path.cwd())})
