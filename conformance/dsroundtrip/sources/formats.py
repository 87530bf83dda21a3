"""The stored forms that can be read: text files, and those that each library declares in its `library.toml`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from dsroundtrip.cell.reading.text_files import GZIP, ZSTD
from dsroundtrip.libraries import LIBRARIES, Library

_READING = "dsroundtrip.cell.reading"


@dataclass(frozen=True)
class Format:
    name: str
    # A module, as `cell.reading` describes it.
    reader: str
    # Of its files. A format that is a folder has `markers` instead: the folder holds one of these files.
    suffixes: Sequence[str] = ()
    markers: Sequence[str] = ()
    # A pattern for the files of such a folder that are written before its marker.
    pieces: str = ""
    # The packages that reading it takes.
    requires: Sequence[str] = ()
    # The built-in adapters that write it, the plainest first.
    writers: Sequence[str] = ()


def _text(name: str, reader: str, *suffixes: str) -> Format:
    return Format(name, f"{_READING}.{reader}", [one + packed for one in suffixes for packed in ("", *GZIP, *ZSTD)])


def _declared(library: Library) -> list[Format]:
    try:
        return msgspec.convert(library.formats, list[Format])
    except msgspec.ValidationError as error:
        raise library.error(f"{library.folder / 'library.toml'}, formats: {error}") from None


JSON_LINES = _text("JSON Lines", "json_lines", ".jsonl", ".ndjson")
JSON = _text("JSON", "json_list", ".json")
PYTHON = Format("Python", f"{_READING}.python_rows")
DESCRIBED = Format("Python", f"{_READING}.described")
FORMATS = [
    JSON_LINES,
    JSON,
    _text("CSV", "tables", ".csv", ".tsv"),
    *(
        replace(one, reader=library.module(one.reader), requires=[library.name, *one.requires])
        for library in LIBRARIES.values()
        for one in _declared(library)
    ),
]


def format_of(file: str) -> Format | None:
    return next((one for one in FORMATS if file.lower().endswith(tuple(one.suffixes))), None)


def unpackers(files: Sequence[str]) -> list[str]:
    """The packages that unpack these files."""
    names = [file.lower() for file in files]
    return [it.name for it in LIBRARIES.values() if any(name.endswith(tuple(it.unpacks)) for name in names)]


def choices() -> str:
    suffixes = ", ".join(suffix for one in FORMATS for suffix in one.suffixes if suffix.count(".") == 1)
    folders = " or ".join(one.name for one in FORMATS if one.markers)
    return (
        f"samples come from a {suffixes} file (text may be .gz or .zst), a folder or glob of such files, "
        f"a {folders} folder, FILE.py, FILE.py:name or module:name"
    )
