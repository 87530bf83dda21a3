"""Which format a folder has as a whole, by the files and subfolders that mark it."""

import fnmatch
import glob
import re
from collections.abc import Sequence
from pathlib import Path

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.runtime.sources.formats import FORMATS
from dsroundtrip.runtime.sources.locating.paths import names_in


def folder_format(folder: Path) -> Format | None:
    """A marker's text says the most. Then come the pieces, which still tell where the marker is damaged."""
    names = _names(folder)
    by_pieces, by_name = [], []
    for one in FORMATS:
        markers = _markers(folder, names, one)
        if one.unless_text and any(re.search(one.unless_text, text_of(marker)) for marker in markers):
            continue
        if one.marker_text and any(re.search(one.marker_text, text_of(marker)) for marker in markers):
            return one
        if one.pieces and fnmatch.filter(names, one.pieces):
            by_pieces.append(one)
        elif markers and not one.marker_text:
            by_name.append(one)
    return next(iter(by_pieces + by_name), None)


def is_marker(path: Path) -> bool:
    """Its name is looked at first, since the folder of an ordinary file may be long to list."""
    if not any(_markers(path.parent, [path.name], one) for one in FORMATS):
        return False
    found = folder_format(path.parent)
    return found is not None and path in markers_in(path.parent, found)


def markers_in(folder: Path, form: Format) -> list[Path]:
    return _markers(folder, _names(folder), form)


def text_of(marker: Path) -> str:
    try:
        return marker.read_text(encoding="latin-1")
    except OSError:  # Reading its rows will say what is wrong.
        return ""


def _markers(folder: Path, names: Sequence[str], form: Format) -> list[Path]:
    return [
        folder / name
        for marker in form.markers
        for name in fnmatch.filter(names, marker.removesuffix("/"))
        if ((folder / name).is_dir() if marker.endswith("/") else (folder / name).is_file())
    ]


def _names(folder: Path) -> list[str]:
    try:
        return names_in(folder)
    except OSError:  # A library can still open the files whose names it knows.
        return [marker.removesuffix("/") for one in FORMATS for marker in one.markers if not glob.has_magic(marker)]
