"""The tars that an index beside them lists, and that are gone."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dsroundtrip.adapters.webdataset.index import Listed, likely_indexes, listed_by
from dsroundtrip_reports.text import some


def indexes(files: Sequence[Path]) -> dict[Path, dict[str, Listed]]:
    """The files beside these that list tars."""
    found = {}
    for folder in {file.parent for file in files}:
        beside = {path.name: path for path in folder.iterdir()}
        for name in likely_indexes(beside):
            if beside[name].is_file():
                with beside[name].open("rb") as stream:
                    found[beside[name]] = listed_by(str(beside[name]), stream, beside)
    return {file: own for file, own in found.items() if own}


def gaps(files: Sequence[Path], is_meant: Callable[[Path], bool]) -> Iterator[str]:
    for index, listed in indexes(files).items():
        there = {path.name for path in index.parent.iterdir()}
        if gone := [name for name in listed if name not in there and is_meant(index.parent / name)]:
            yield f"{index} lists {some(gone)}, which is not there"
