"""Writes a run as JSON and reads it back. Both follow the dataclasses of `record`, so a new field needs no code."""

import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import msgspec

from .earlier import brought_up_to_date
from .harmed import is_ranges
from .record import FORMAT, Finding, Run
from .text import shorten, visible

# An id names a file in `repro/`, and a record may come from anywhere.
ID = re.compile(r"[A-Za-z0-9._-]{1,240}")
LARGEST_NUMBER = 2**256
# What every record has, even where the dataclass has a default.
CONTRACT = ("cells", "findings", "not_run")


class RecordError(Exception):
    """A record cannot be read or merged. The message names the cause, and is fit to print."""


def dumps(run: Run) -> str:
    """The text of `run.json`: ASCII, so that lone surrogates survive, and one entry a line, so that grep works."""
    encode = json.JSONEncoder(default=lambda item: {f.name: getattr(item, f.name) for f in fields(item)}).encode
    members = [f'"format": {FORMAT}']
    for field in fields(run):
        value = getattr(run, field.name)
        if value and isinstance(value, dict):
            text = "{\n" + ",\n".join(f"  {encode(key)}: {encode(item)}" for key, item in value.items()) + "\n}"
        elif value and isinstance(value, list) and is_dataclass(value[0]):
            text = "[\n" + ",\n".join(f"  {encode(item)}" for item in value) + "\n]"
        else:
            text = encode(value)
        members.append(f'"{field.name}": {text}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def load(path: Path) -> Run:
    """Reads a `run.json`. Raises `RecordError` for any file that is not a whole record."""
    try:
        return _decode(_parse(_read(path)))
    except RecordError as error:
        raise RecordError(visible(f"{path} {error}")) from None
    except RecursionError:
        raise RecordError(visible(f"{path} is not a run record: it is nested too deeply")) from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise RecordError("is missing") from None
    except IsADirectoryError:
        raise RecordError("is a directory; name the run.json inside it") from None
    except UnicodeDecodeError as error:
        raise RecordError(f"is not JSON: byte {error.start} is not UTF-8") from None
    except (OSError, ValueError) as error:
        raise RecordError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def _parse(text: str) -> Any:
    if not text.strip():
        raise RecordError("is empty")
    try:
        return json.loads(text)  # msgspec's own parser refuses a lone surrogate.
    except json.JSONDecodeError as error:
        # The parser points at the start of the token that it could not finish.
        rest = text[error.pos :].strip()
        unfinished = error.msg.startswith("Unterminated") or re.fullmatch(r"[\w\\.+-]{0,6}", rest)
        if unfinished and error.msg != "Extra data" and text.lstrip().startswith("{"):
            raise RecordError(f"is cut off after {len(text):,} characters; was it written or copied in full?") from None
        raise RecordError(f"is not JSON: {error.msg} (line {error.lineno}, column {error.colno})") from None
    except ValueError:
        raise RecordError("is not a run record: it holds a number that is too long") from None


def _decode(data: Any) -> Run:
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise RecordError('is not a run record: it has no "format" number')
    if version > FORMAT:
        raise RecordError(f"has the newer format {version}, and this dsroundtrip reads {FORMAT}; upgrade dsroundtrip")
    for name in CONTRACT:
        if name not in data:
            raise _wrong(name, "is missing")
    run = _convert(data)
    _check_values(run, "")
    for name in run.scripts:
        _check_id(name, "scripts")
    for number, harmed in enumerate(run.harmed):
        if not is_ranges(harmed.rows):
            raise _wrong(f"harmed[{number}].rows", f"should be rows such as 3,7-9, and is {_show(harmed.rows)}")
    return brought_up_to_date(run, data)


def _convert(data: Any) -> Run:
    try:
        return msgspec.convert(data, Run)
    except msgspec.ValidationError as error:
        raise RecordError(f"has a wrong field: {shorten(str(error), 300)}") from None
    except UnicodeEncodeError as error:
        # msgspec passes a lone surrogate in free text, but elsewhere fails without naming the field. It names it in a
        # copy that has none, unless the surrogate was in a field's name.
        _convert(json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace")))
        raise _wrong(_show(error.object), "is not a valid name") from None


def _check_values(value: Any, where: str) -> None:
    """Refuses what has the right type, yet would break a report."""
    if isinstance(value, str) or value is None:
        return
    if isinstance(value, int | float):
        if not abs(value) < LARGEST_NUMBER:  # Unlike `>=`, this catches NaN.
            raise _wrong(where, f"should be a number of ordinary size, and is {_show(value)}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_values(item, f"{where}[{index}]")
    else:
        for name, item in (value if isinstance(value, dict) else vars(value)).items():
            _check_values(item, f"{where}.{shorten(name, 60)}")
        if isinstance(value, Finding):
            _check_id(value.id, f"{where}.id")


def is_plain_id(name: str) -> bool:
    return bool(ID.fullmatch(name) and name.strip("."))


def _check_id(name: str, where: str) -> None:
    if not is_plain_id(name):
        raise _wrong(where, f"holds {_show(name)}, which is not a plain file name of A-Z a-z 0-9 . _ -")


def _wrong(where: str, problem: str) -> RecordError:
    return RecordError(f"has a wrong field: {where.lstrip('.')} {problem}")


def _show(value: str | float) -> str:
    return shorten(json.dumps(value), 60)
