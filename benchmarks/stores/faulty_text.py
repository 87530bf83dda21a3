"""Stores that damage some str or bytes values."""

import re
import unicodedata
from datetime import date
from typing import Any

from store_kit import on_value


@on_value(str, "Text ends at its first NUL, as in C-string bindings of SQLite and HDF5.", "a\0b")
def text_cut_at_nul(value: str) -> Any:
    return value.partition("\0")[0]


@on_value(str, "Text is normalised to NFC, as netCDF does with names.", "cafe\u0301")
def text_nfc(value: str) -> Any:
    return unicodedata.normalize("NFC", value)


@on_value(str, "CRLF becomes LF, as in a CSV file opened with universal newlines.", "a\r\nb")
def text_crlf(value: str) -> Any:
    return value.replace("\r\n", "\n")


@on_value(str, "Lone surrogates become '?', as in a UTF-8 writer with errors='replace'.", "a\udc80")
def text_surrogates(value: str) -> Any:
    return value.encode("utf-8", "replace").decode()


@on_value(str, "A leading U+FEFF is dropped, as when each text file is decoded as utf-8-sig.", "\ufeffa")
def text_bom(value: str) -> Any:
    return value.removeprefix("\ufeff")


@on_value(str, "Words that spell a missing value become None, as in pandas.read_csv.", "NA")
def text_na_words(value: str) -> Any:
    return None if value in {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None"} else value


@on_value(str, "Unquoted yes, no, on and off become booleans, as in YAML 1.1.", "NO")
def text_yaml_booleans(value: str) -> Any:
    return {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)


@on_value(str, "Text is cut at 32,767 characters, as in an Excel cell.", "a" * 32_768)
def text_cell_limit(value: str) -> Any:
    return value[:32_767]


@on_value(str, "Text that looks like an ISO date becomes a date, as with JSON readers that infer types.", "2021-03-04")
def text_date_sniffing(value: str) -> Any:
    try:
        return date.fromisoformat(value) if re.fullmatch(r"\d{4}-\d\d-\d\d", value) else value
    except ValueError:
        return value


@on_value(str, "Characters beyond the BMP become '?', as in MySQL utf8mb3.", "hi \U0001f600")
def text_three_byte_utf8(value: str) -> Any:
    return re.sub("[\U00010000-\U0010ffff]", "?", value)


@on_value(str, "Strings of digits become integers, as under SQLite's NUMERIC affinity.", "007")
def text_numeric_affinity(value: str) -> Any:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else value


@on_value(bytes, "Trailing zero bytes are dropped, as in numpy's fixed-width 'S' columns.", b"\x01\x00")
def bytes_trailing_zeros(value: bytes) -> Any:
    return value.rstrip(b"\0")


@on_value(bytes, "Empty bytes become None, as in an Oracle RAW column.", b"")
def bytes_empty_is_null(value: bytes) -> Any:
    return value or None


@on_value(bytes, "Bytes are cut at 65,535, as in a MySQL BLOB outside strict mode.", b"\x01" * 65_536)
def bytes_blob_limit(value: bytes) -> Any:
    return value[:65_535]
