"""Declared and stored Arrow types, handled without importing pyarrow."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

_NUMPY_NAMES = {"halffloat": "float16", "float": "float32", "double": "float64"}
_LISTS = {"list": "list_", "large_list": "large_list", "list_view": "list_view"}
# The types that take plain parameters, each with pyarrow's function for it.
_WITH_PARAMETERS = {name: name for name in ("timestamp", "time32", "time64", "duration", "decimal128", "decimal256")}
_WITH_PARAMETERS["fixed_size_binary"] = "binary"
_FIRST_PYARROW = {"decimal256": 3, "fixed_shape_tensor": 12, "string_view": 16, "binary_view": 16, "list_view": 16}


def schema_source(schema: dict[str, Any]) -> str:
    """The pyarrow expression for a declared schema. The worker evaluates the same text that a script holds."""
    return f"pa.schema({_fields_source(schema)})"


def _fields_source(fields: dict[str, Any]) -> str:
    return "[" + ", ".join(f"({name!r}, {_type_source(declared)})" for name, declared in fields.items()) + "]"


def _type_source(declared: Any) -> str:
    if isinstance(declared, str):
        if not re.fullmatch(r"[a-z_0-9]+", declared):
            raise ValueError(f"{declared!r} is not an Arrow type")
        return "pa.bool_()" if declared == "bool" else f"pa.{declared}()"
    kind, inner, *size = declared
    if kind in _WITH_PARAMETERS:
        if not all(type(one) in (int, str) for one in (inner, *size)):
            raise ValueError(f"{declared!r} is not an Arrow type")
        return f"pa.{_WITH_PARAMETERS[kind]}({', '.join(map(repr, (inner, *size)))})"
    if kind in ("dictionary", "map"):
        return f"pa.{'map_' if kind == 'map' else kind}({_type_source(inner)}, {_type_source(size[0])})"
    if kind == "struct":
        return f"pa.struct({_fields_source(inner)})"
    if kind == "fixed_shape_tensor":
        return f"pa.fixed_shape_tensor({_type_source(inner)}, {[int(extent) for extent in size[0]]})"
    if kind == "fixed_size_list":
        return f"pa.list_({_type_source(inner)}, {int(size[0])})"
    return f"pa.{_LISTS[kind]}({_type_source(inner)})"


def first_pyarrow(schema: dict[str, Any]) -> int:
    """The first major version of pyarrow that has each type of a declared schema."""

    def of_type(declared: Any) -> int:
        if isinstance(declared, dict):
            return max(map(of_type, declared.values()), default=0)
        if isinstance(declared, list):
            return max(map(of_type, declared), default=0)
        return _FIRST_PYARROW.get(declared, 0)

    return of_type(schema)


def type_text(arrow_type: Any) -> str:
    """An Arrow type without the names of list items and map entries, which Parquet changes."""
    return re.sub(r"(list<|list_view<)\w+: | \('\w+'\)(?=[,>])", r"\1", str(arrow_type))


def type_at(schema: Any, path: Sequence[Any]) -> Any:
    """The Arrow type that `schema` gives the value at `path` within a row, or None."""
    node = schema
    for step in path:
        node = getattr(node, "storage_type", node)
        if hasattr(node, "value_type"):
            node = node.value_type
        elif hasattr(node, "get_field_index") and isinstance(step, str) and node.get_field_index(step) >= 0:
            node = node.field(step).type
        else:
            return None
    return getattr(node, "storage_type", node)


def is_map_at(schema: Any, path: Sequence[Any]) -> bool:
    return hasattr(type_at(schema, path), "key_type")


def dtype_at(schema: Any, path: Sequence[Any]) -> str | None:
    """The element type, in numpy's words, that `schema` gives the value at `path` within a row."""
    node = type_at(schema, path)
    if node is None:
        return None
    while hasattr(node, "value_type"):
        node = getattr(node.value_type, "storage_type", node.value_type)
    name = str(node).replace("timestamp", "datetime64").replace("duration", "timedelta64")
    return _NUMPY_NAMES.get(name, "datetime64[D]" if name.startswith("date32") else name)
