"""The stored forms that can be read: text files, and those that each library declares in its `library.toml`."""

from collections.abc import Sequence
from dataclasses import replace

from dsroundtrip.adapters.libraries import LIBRARIES, Format, Library
from dsroundtrip.worker.reading.text_files import GZIP, ZSTD
from dsroundtrip_reports.text import listed

_READING = "dsroundtrip.worker.reading"


def _text(name: str, reader: str, *suffixes: str) -> Format:
    return Format(name, f"{_READING}.{reader}", [one + packed for one in suffixes for packed in ("", *GZIP, *ZSTD)])


def _declared(library: Library) -> list[Format]:
    """With the full names of their readers and packages."""
    return [
        replace(
            one,
            reader=library.module(one.reader),
            requires=[library.name, *one.requires],
            joined=one.joined and library.module(one.joined),
            summary=one.summary and library.module(one.summary),
        )
        for one in library.formats
    ]


JSON_LINES = _text("JSON Lines", "json_lines", ".jsonl", ".ndjson")
JSON = _text("JSON", "json_list", ".json")
PYTHON = Format("Python", f"{_READING}.python_rows")
DESCRIBED = Format("Python", f"{_READING}.described")
# Of a split that is named, and of which no file is left.
NO_FILES = Format("no files", JSON_LINES.reader)
TEXT_FORMATS = [JSON_LINES, JSON, _text("CSV", "tables", ".csv", ".tsv")]
_DECLARED = [one for library in LIBRARIES.values() for one in _declared(library)]
FORMATS = [*TEXT_FORMATS, *(one for one in _DECLARED if not one.stands_in)]


def read_with(name: str, library: str) -> Format | None:
    """The format of that name, as this library reads it."""
    return next((one for one in _DECLARED if one.name == name and one.requires[0] == library), None)


def format_of(file: str) -> Format | None:
    return next((one for one in FORMATS if file.lower().endswith(tuple(one.suffixes))), None)


def unpackers(files: Sequence[str]) -> list[str]:
    """The packages that unpack these files."""
    names = [file.lower() for file in files]
    return [it.name for it in LIBRARIES.values() if any(name.endswith(tuple(it.unpacks)) for name in names)]


def choices() -> str:
    """What can be read, as sentences."""
    named = [(one.name, one.suffixes[0]) for one in FORMATS if one.suffixes]
    files = [name if suffix in name else f"{name} ({suffix})" for name, suffix in named]
    folders = dict.fromkeys([*(one.name for one in FORMATS if one.markers), "images", "sounds"])
    return (
        f"Name a file of {listed(files, 'or')}, or a folder or glob of them; text may be .gz or .zst. "
        f"Or name a folder of {listed(folders, 'or')}. "
        "For anything else, give the rows from Python: FILE.py, FILE.py:name or module:name."
    )
