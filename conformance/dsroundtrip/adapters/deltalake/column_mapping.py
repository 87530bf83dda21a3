"""With column mapping, a table's files know each field by a name that stays when the field is renamed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyarrow as pa

_PHYSICAL_NAME = b"delta.columnMapping.physicalName"


def as_stored(schema: Any) -> Any:
    """With the names that the files have."""
    return _renamed(schema, lambda field: (field.metadata or {}).get(_PHYSICAL_NAME, field.name))


def as_served(schema: Any) -> Any:
    return _renamed(schema, lambda field: field.name)


def _renamed(schema: Any, name_of: Callable[[Any], Any]) -> Any:
    """Also without Delta's notes to itself, in which any two tables differ."""

    def of_field(field: Any) -> Any:
        said = {key: value for key, value in (field.metadata or {}).items() if not key.startswith(b"delta.")}
        return pa.field(name_of(field), of_type(field.type), metadata=said or None)

    def of_type(kind: Any) -> Any:
        if pa.types.is_struct(kind):
            return pa.struct(map(of_field, kind))
        if pa.types.is_map(kind):
            return pa.map_(of_type(kind.key_type), of_type(kind.item_type))
        return pa.list_(of_type(kind.value_type)) if pa.types.is_list(kind) else kind

    return pa.schema(map(of_field, schema))
