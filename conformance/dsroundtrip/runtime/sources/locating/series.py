"""Names such as train-00001-of-00004.parquet say how many files there are. Plain numbers can have a hole."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dsroundtrip_reports.text import listed, some

_NUMBERED = re.compile(r"(.*\D|)(\d+)-of-(\d+)(\D.*)")
# The last number of a name, where its writer padded it with zeros.
_PADDED = re.compile(r"(.*\D|)(0\d+|\d{3,})(\D+)")


def _series(files: Sequence[Path]) -> dict[tuple[Path, str, int], list[re.Match[str]]]:
    """By folder, start and length."""
    found = defaultdict(list)
    for file in files:
        if match := _NUMBERED.fullmatch(file.name):
            found[file.parent, match[1], int(match[3])].append(match)
    return found


def gaps(files: Sequence[Path], is_meant: Callable[[Path], bool]) -> Iterator[str]:
    """`is_meant` says whether a file would be among them if it were there. A glob may ask for only some."""
    for (folder, start, total), matches in _series(files).items():
        if len({match[2] for match in matches}) >= total:
            continue
        beside = _series(list(folder.iterdir()))[folder, start, total]
        numbers = {int(match[2]) for match in beside}
        first, like = int(total in numbers and 0 not in numbers), matches[0]
        absent = (number for number in range(first, first + min(total, 1_000_000)) if number not in numbers)
        names = (f"{start}{number:0{len(like[2])}}-of-{like[3]}{like[4]}" for number in absent)
        if len(numbers) < total and any(is_meant(folder / name) for name in names):
            verb = "is" if len(numbers) == 1 else "are"
            yield f"of the {total:,} files {folder / start}*-of-*, only {len(numbers):,} {verb} there"


def holes(files: Sequence[Path], is_meant: Callable[[Path], bool]) -> Iterator[str]:
    """Numbers may also be years, offsets or a sample. So a series counts from 0 or 1, and most of it is there."""
    for (folder, start, width, end), numbers in _plain_series(files).items():
        if len(numbers) > max(numbers) - min(numbers):
            continue
        there = _plain_series(list(folder.iterdir()))[folder, start, width, end]
        span = range(min(there), max(there) + 1)
        has_steps = len(there) > 2 and math.gcd(*(number - span.start for number in there)) > 1
        if span.start > 1 or has_steps or 2 * len(there) <= len(span):
            continue
        absent = (folder / f"{start}{number:0{width}}{end}" for number in span if number not in there)
        if gone := [str(file) for file in absent if is_meant(file)]:
            yield f"{some(gone)} is not there, though files with lower and higher numbers are"


def _plain_series(files: Sequence[Path]) -> dict[tuple[Path, str, int, str], set[int]]:
    """The numbers, by folder, start, count of digits and end."""
    found = defaultdict(set)
    for file in files:
        if not _NUMBERED.fullmatch(file.name) and (match := _PADDED.fullmatch(file.name)):
            found[file.parent, match[1], len(match[2]), match[3]].add(int(match[2]))
    return found


def notes(files: Sequence[Path]) -> Iterator[str]:
    totals = defaultdict(list)
    for folder, start, total in _series(files):
        totals[folder / start].append(f"{total:,}")
    for stem, own in totals.items():
        if len(own) > 1:
            yield f"{stem}* holds series of {listed(own)} files, as when one is copied over another. All are read."
