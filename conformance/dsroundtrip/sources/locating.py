"""From what a user types to the files that hold the rows, and their format. It opens none of them."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsroundtrip.environments.building import Environment
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.registry import python_source
from dsroundtrip.sources.formats import FORMATS, JSON, PYTHON, Format, choices, format_of, unpackers
from dsroundtrip_reports.text import count, listed, natural, some

_NUMBERED = re.compile(r"(.*\D|)(\d+)-of-(\d+)(\D.*)")


@dataclass(frozen=True)
class Source:
    """Rows, wherever they are kept."""

    # As the user gave it.
    name: str
    format: Format
    # Files or folders, in the order of their rows.
    paths: Sequence[str]
    # What its reader's `shards` takes beside a path.
    options: dict[str, Any] = field(default_factory=dict)
    # Sentences on files that its other files' names promise and that are not there, and on files that are left out.
    gaps: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def requires(self) -> list[str]:
        return list(dict.fromkeys([*self.format.requires, *unpackers(self.paths)]))

    @property
    def is_code(self) -> bool:
        return self.format is PYTHON

    def require_packages(self, environment: Environment) -> None:
        if absent := [name for name in self.requires if name not in environment.packages]:
            raise DsroundtripError(
                f"reading {self.name} needs {listed(absent)}, which is not installed. Install it, name an "
                f"environment that has it with --python, or add --with {absent[0]}==VERSION."
            )


def locate(text: str, root: Path) -> Source:
    """Relative names start from `root`."""
    path = Path(os.path.abspath(root / Path(text).expanduser()))
    if path.is_dir():
        return _of_paths(text, [path])
    if path.is_file() and path.suffix != ".py":
        if (found := _folder_format(path.parent)) and path.name in found.markers:
            return Source(text, found, [str(path.parent)])
        if (found := format_of(path.name)) is None:
            raise DsroundtripError(f"{text}: {choices()}")
        return Source(text, found, [str(path)])
    if code := python_source(text, root):
        return Source(text, PYTHON, [text], {"source": code, "directory": str(root.resolve())})
    if "://" in text:
        raise DsroundtripError(f"{text}: only local files are read. Download it, or open it in a Python source.")
    if path.exists():
        raise DsroundtripError(f"{text} is not a plain file. It may be read several times, so save it to one.")
    if not (matches := glob.glob(os.path.expanduser(text), root_dir=root, recursive=True)):
        raise DsroundtripError(f"no file matches {text}" if glob.has_magic(text) else f"there is no file {text}")
    return _of_paths(text, [Path(os.path.abspath(root / match)) for match in matches])


def read_by(adapter: dict[str, Any], name: str, path: Path) -> Source:
    """`adapter` is as `cell.adapter.load` takes it."""
    return Source(name, PYTHON, [str(path)], {"adapter": adapter, "dataset": str(path), "directory": str(Path.cwd())})


def _folder_format(folder: Path) -> Format | None:
    return next((one for one in FORMATS if any((folder / marker).is_file() for marker in one.markers)), None)


def _members(path: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Format | None, Path]]:
    if not path.is_dir():
        yield format_of(path.name), path
    elif found := _folder_format(path):
        yield found, path
    elif path.resolve() not in above:  # A link may lead back up.
        for one in FORMATS:
            if one.pieces and next(path.glob(one.pieces), None):
                raise DsroundtripError(
                    f"{path} has the files of a {one.name} dataset and no {one.markers[0]}, without which they "
                    "cannot be read. The write did not finish, or the folder was not copied whole."
                )
        for child in path.iterdir():
            if not child.name.startswith((".", "_")):  # Such as _SUCCESS and .crc files.
                yield from _members(child, (*above, path.resolve()))


def _of_paths(text: str, paths: list[Path]) -> Source:
    groups: dict[str, list[Path]] = defaultdict(list)
    for found, path in (member for given in paths for member in _members(given)):
        groups[found.name if found else ""].append(path)
    left_out = groups.pop("", [])
    if len(groups) > 1:  # Beside other files, a .json describes them.
        left_out += groups.pop(JSON.name, [])
    if not groups:
        raise DsroundtripError(f"{text} holds no file that can be read: {choices()}")
    if len(groups) > 1:
        kinds = listed(f"{name} (such as {own[0].name})" for name, own in sorted(groups.items()))
        raise DsroundtripError(f"{text} holds {kinds}. Name the files of one format, with a glob in quotes.")
    ((name, members),) = groups.items()
    files = sorted({str(path) for path in members}, key=lambda file: [natural(part) for part in Path(file).parts])
    notes = []
    if left_out:
        names = some(sorted(path.name for path in left_out))
        notes.append(f"{text} was read as {count(len(files), f'{name} file')}, without {names}.")
    if partitions := [part for folder in paths if folder.is_dir() for part in _partitions(folder, files)]:
        raise DsroundtripError(
            f"{text} is partitioned: the column {partitions[0]!r} is in the names of its folders, and not in its "
            "files. Open it in a Python source or an --adapter, or name the files with a glob to read them as they are."
        )
    is_whole_folder = len(paths) == 1 and paths[0].is_dir()
    found = next(one for one in FORMATS if one.name == name)
    return Source(text, found, files, gaps=list(_gaps(files)) if is_whole_folder else (), notes=notes)


def _partitions(folder: Path, files: Sequence[str]) -> Iterator[str]:
    inner = (Path(file).relative_to(folder).parts[:-1] for file in files if Path(file).is_relative_to(folder))
    return (part.partition("=")[0] for parts in inner for part in parts if "=" in part)


def _gaps(files: Sequence[str]) -> Iterator[str]:
    """Names such as train-00001-of-00004.parquet say how many there are."""
    series: dict[tuple[str, int], set[int]] = defaultdict(set)
    for match in filter(None, map(_NUMBERED.fullmatch, files)):
        series[match[1], int(match[3])].add(int(match[2]))
    for (start, total), numbers in series.items():
        if len(numbers) < total:
            yield f"of the {total:,} files {start}*-of-*, only {len(numbers):,} are there"
