"""Formats that keep rows in a pair of files, such as data.idx with data.bin. The first stands for both."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.runtime.sources.formats import FORMATS


def first_of(path: Path) -> Path:
    """The first file of the pair that `path` names by its second file or its stem. Otherwise `path` itself."""
    for one in FORMATS:
        if one.paired_with and path.name:
            stem = path.name.removesuffix(one.paired_with)
            first = path.with_name(stem + one.suffixes[0])
            if (stem != path.name or not path.exists()) and first.is_file():
                return first
    return path


def second_of(first: Path, form: Format) -> Path:
    return first.with_suffix(form.paired_with)


def gaps(form: Format, left_out: Sequence[Path]) -> Iterator[str]:
    """For a second file without its first. A reader finds the reverse itself."""
    for path in left_out:
        if form.paired_with and path.suffix == form.paired_with:
            yield f"{path.with_suffix(form.suffixes[0])} is not there, and {path.name} cannot be read without it"
