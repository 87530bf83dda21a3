"""Writes a run as JSON and reads it back. Both follow the dataclasses of `record`, so a new field needs no code."""

import json
import re
from collections.abc import Callable
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from .kinds import KINDS
from .record import FORMAT, Change, Coercion, CrossRead, Fault, Finding, Run
from .text import shorten, visible

# An id names a file in `repro/`, and a record may come from anywhere.
ID = re.compile(r"[A-Za-z0-9._-]{1,240}")
HAS_KIND = (Finding, Coercion, CrossRead, Change, Fault)
LARGEST_NUMBER = 2**256
# What every record has, even where the dataclass has a default.
CONTRACT = ("cells", "findings", "not_run")

Reader = Callable[[Any], Any]


class RecordError(Exception):
    """A record cannot be read or merged. The message names the cause, and is fit to print."""


class _WrongField(Exception):
    def __init__(self, problem: str, where: str = "") -> None:
        self.problem = problem
        self.where = where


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
        return json.loads(text)
    except json.JSONDecodeError as error:
        # The parser points at the start of the token that it could not finish.
        rest = text[error.pos :].strip()
        unfinished = error.msg.startswith("Unterminated") or re.fullmatch(r"[\w\\.+-]{0,6}", rest)
        if unfinished and error.msg != "Extra data" and text.lstrip().startswith("{"):
            raise RecordError(f"is cut off after {len(text):,} characters; was it written or copied in full?") from None
        raise RecordError(f"is not JSON: {error.msg} (line {error.lineno}, column {error.colno})") from None
    except RecursionError:
        raise RecordError("is not a run record: it is nested too deeply") from None
    except ValueError:
        raise RecordError("is not a run record: it holds a number that is too long") from None


def _decode(data: Any) -> Run:
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise RecordError('is not a run record: it has no "format" number')
    if version > FORMAT:
        raise RecordError(f"has the newer format {version}, and this dsroundtrip reads {FORMAT}; upgrade dsroundtrip")
    try:
        run: Run = _reader(Run)(data)
        for name in run.scripts:
            _check_id(name, ".scripts")
    except _WrongField as error:
        raise RecordError(f"has a wrong field: {error.where.lstrip('.')} {error.problem}") from None
    return run


def is_required(owner: type, field: Field[Any]) -> bool:
    return (field.default is MISSING and field.default_factory is MISSING) or (owner is Run and field.name in CONTRACT)


def is_plain_id(name: str) -> bool:
    return bool(ID.fullmatch(name) and name.strip("."))


def _check_id(name: str, where: str) -> None:
    if not is_plain_id(name):
        raise _WrongField(f"holds {_show(name)}, which is not a plain file name of A-Z a-z 0-9 . _ -", where)


def _show(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return shorten(json.dumps(value), 60)


def _expect(holds: bool, wanted: str, value: Any) -> Any:
    if not holds:
        raise _WrongField(f"should be {wanted}, and is {_show(value)}")
    return value


def _inside(read: Reader, value: Any, key: str | int) -> Any:
    try:
        return read(value)
    except _WrongField as error:
        error.where = (f"[{key}]" if isinstance(key, int) else f".{shorten(key, 60)}") + error.where
        raise


@cache
def _reader(hint: Any) -> Reader:
    """A function that checks a JSON value against a type, and builds it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is str or hint is bool:
        return lambda value: _expect(type(value) is hint, "text" if hint is str else "true or false", value)
    if hint is int:
        return lambda value: _expect(type(value) is int and abs(value) < LARGEST_NUMBER, "a whole number", value)
    if hint is float:
        return lambda value: _expect(type(value) in (int, float) and abs(value) < LARGEST_NUMBER, "a number", value)
    if origin is Literal:
        return lambda value: _expect(value in arguments, f"one of {', '.join(arguments)}", value)
    if origin in (Union, UnionType):
        read = _reader(arguments[0])
        return lambda value: None if value is None else read(value)
    if origin is list:
        read = _reader(arguments[0])
        return lambda value: [
            _inside(read, item, index) for index, item in enumerate(_expect(type(value) is list, "a list", value))
        ]
    if origin is dict:
        read = _reader(arguments[1])
        return lambda value: {
            key: _inside(read, item, key) for key, item in _expect(type(value) is dict, "an object", value).items()
        }
    return _dataclass_reader(hint)


def _dataclass_reader(owner: Any) -> Reader:
    hints = get_type_hints(owner)
    members = [(field.name, _reader(hints[field.name]), is_required(owner, field)) for field in fields(owner)]

    def read(value: Any) -> Any:
        _expect(type(value) is dict, "an object", value)
        found = {}
        for name, read_member, required in members:
            if name in value:
                found[name] = _inside(read_member, value[name], name)
            elif required:
                raise _WrongField("is missing", f".{name}")
        if owner in HAS_KIND and found.get("kind") is not None and found["kind"] not in KINDS:
            raise _WrongField(f"should be one of {', '.join(KINDS)}, and is {_show(found['kind'])}", ".kind")
        if owner is Finding:
            _check_id(found["id"], ".id")
        return owner(**found)

    return read
