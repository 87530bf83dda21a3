"""Which format a folder has as a whole, by the files and subfolders that mark it."""

import re
from pathlib import Path

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.runtime.sources.formats import FORMATS
from dsroundtrip.runtime.sources.locating import litdata_index


def folder_format(folder: Path) -> Format | None:
    """A marker's text says the most. Then come the pieces, which still tell where the marker is damaged."""
    by_pieces, by_name = [], []
    for one in FORMATS:
        markers = markers_in(folder, one)
        if one.unless_text and any(re.search(one.unless_text, text_of(marker)) for marker in markers):
            continue
        if one.marker_text and any(re.search(one.marker_text, text_of(marker)) for marker in markers):
            return one
        if one.pieces and any(folder.glob(one.pieces)):
            by_pieces.append(one)
        elif markers and not one.marker_text:
            by_name.append(one)
    found = next(iter(by_pieces + by_name), None)
    return None if found and litdata_index.parquet_files(folder) is not None else found


def markers_in(folder: Path, form: Format) -> list[Path]:
    return [
        path
        for marker in form.markers
        for path in folder.glob(marker.removesuffix("/"))
        if (path.is_dir() if marker.endswith("/") else path.is_file())
    ]


def text_of(marker: Path) -> str:
    try:
        return marker.read_text(encoding="latin-1")
    except OSError:  # Reading its rows will say what is wrong.
        return ""
