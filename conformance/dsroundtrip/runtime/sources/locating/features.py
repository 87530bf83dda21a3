"""Whether only datasets can make rows of a file, by the features that it stored there and that a card declares.

That decides which packages an environment needs, so it is told here, without pyarrow.
"""

import base64
import binascii
import json
import os
import re
from pathlib import Path

_FEATURES = re.compile(rb'\{"info": ?\{"features"')
# Some Parquet writers keep the schema's metadata only in here.
_ARROW_SCHEMA = re.compile(rb"ARROW:schema.{1,6}?(/////[A-Za-z0-9+/=]+)", re.DOTALL)
_ARROW_FILE = b"ARROW1\0\0"
_MOST_BYTES = 256 << 20
_LISTS = {"List", "LargeList", "Sequence"}
# A card spells some types as pyarrow prints them.
_DTYPES = {"float": "float32", "double": "float64"}


class _Decoded(Exception):
    """A feature whose values are not simply the stored ones, or that is not known here."""


def need_datasets(file: Path, declared: object) -> bool:
    """`declared` are a card's features, to which load_dataset casts the file's."""
    stored = _stored_features(file)
    try:
        own = _of_json(stored) if stored else None
        return bool(declared) and _of_card(declared) != own
    except (_Decoded, LookupError, TypeError, AttributeError, ValueError, RecursionError):
        return True


def _stored_features(file: Path) -> object:
    try:
        block = _schema_bytes(file)
        if packed := _ARROW_SCHEMA.search(block):
            block = base64.b64decode(packed[1])
        found = _FEATURES.search(block)
        text = block[found.start() :].decode(errors="replace") if found else ""
        return json.JSONDecoder().raw_decode(text)[0]["info"]["features"]
    except (OSError, ValueError, binascii.Error, RecursionError):  # Reading the file will say what is wrong with it.
        return None


def _schema_bytes(file: Path) -> bytes:
    """A Parquet file's footer, or the first message of an Arrow file or stream."""
    with file.open("rb") as stream:
        start = stream.read(len(_ARROW_FILE))
        if start.startswith(b"PAR1"):
            end = stream.seek(-8, os.SEEK_END)
            size = int.from_bytes(stream.read(4), "little")
            stream.seek(end - size)
        else:
            size = int.from_bytes((stream.read(8) if start == _ARROW_FILE else start)[4:], "little")
        return stream.read(min(size, _MOST_BYTES))


def _of_json(feature: object) -> object:
    """As nested tuples, which `_of_card` gives too."""
    match feature:
        case [item]:
            return ("list", _of_json(item), -1)
        case {"_type": "Value", "dtype": dtype}:
            return dtype
        case {"_type": "ClassLabel", "names": names}:
            return ("labels", *names)
        case {"_type": str(kind), "feature": item, **more} if kind in _LISTS:
            return ("large" if kind == "LargeList" else "list", _of_json(item), more.get("length", -1))
        case {"_type": str()}:
            raise _Decoded
        case dict():
            return ("struct", *((name, _of_json(one)) for name, one in feature.items()))
    raise _Decoded


def _of_card(feature: object) -> object:
    match feature:
        case str():
            return _DTYPES.get(feature, feature)
        case list():
            return ("struct", *((one["name"], _of_card(one)) for one in feature))
        case {"class_label": {"names": dict(names)}}:
            return ("labels", *(names[number] for number in sorted(names, key=int)))
        case {"dtype": inner} | {"struct": inner}:
            return _of_card(inner)
        case {"sequence": list()}:  # It stands for a dict of lists.
            raise _Decoded
        case {"list": item, **more} | {"sequence": item, **more}:
            return ("list", _of_card(item), more.get("length", -1))
        case {"large_list": item}:
            return ("large", _of_card(item), -1)
    raise _Decoded
