"""The files that describe the tars beside them, and the tars that they list and that are gone."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dsroundtrip.adapters.webdataset.index import STATS, Listed, likely_indexes, listed_by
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


def download_logs(paths: Sequence[Path]) -> set[Path]:
    """img2dataset writes a table of the URLs that it tried beside each tar, and then counts them."""
    there = set(paths)
    tars = list(filter(None, map(_counted_tar, paths)))
    folders = {tar.parent for tar in tars if tar in there}
    meant = {*tars, *(path for path in paths if path.suffix == ".tar")}
    return there & {tar.with_suffix(".parquet") for tar in meant if tar.parent in folders}


def _counted_tar(path: Path) -> Path | None:
    stem = path.name.removesuffix(STATS)
    return path.with_name(f"{stem}.tar") if stem != path.name and stem[-1:].isdecimal() else None


def gaps(files: Sequence[Path], is_meant: Callable[[Path], bool]) -> Iterator[str]:
    for folder in sorted({file.parent for file in files}):
        beside = set(folder.iterdir())
        counted = set(filter(None, map(_counted_tar, beside)))
        if counted & beside and (lost := sorted(tar.name for tar in counted - beside if is_meant(tar))):
            yield f"{folder} has a {STATS} for {some(lost)}, which is not there"
    for index, listed in indexes(files).items():
        there = {path.name for path in index.parent.iterdir()}
        if gone := [name for name in listed if name not in there and is_meant(index.parent / name)]:
            yield f"{index} lists {some(gone)}, which is not there"
