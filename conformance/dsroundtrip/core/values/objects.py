"""What an object holds, for when its == cannot judge it. Standalone scripts copy these functions."""

from __future__ import annotations

import copy
import dataclasses
import functools
from typing import Any

import numpy as np

_EXPORTS = ("to_numpy", "to_pylist", "as_py")


def is_table(value: Any) -> bool:
    """A column, a frame or a sparse matrix. Their == is elementwise, or takes -0.0 for 0.0 and NaN for a change."""
    kind = type(value)
    if not (hasattr(kind, "tocoo") or (hasattr(kind, "equals") and any(hasattr(kind, name) for name in _EXPORTS))):
        return False
    return any(base.__module__.partition(".")[0] in ("pandas", "polars", "pyarrow", "scipy") for base in kind.__mro__)


def equality(one: Any, other: Any) -> bool | None:
    """What == says, or None if it says neither yes nor no."""
    try:
        answer = one == other
    except Exception:
        return None
    return bool(answer) if isinstance(answer, (bool, np.bool_)) else None


def has_equality(value: Any) -> bool:
    """Whether == finds the value equal to a copy of it, and not to just anything."""
    equals: Any = type(value).__eq__
    try:
        twin = copy.copy(value) if equals is object.__eq__ else copy.deepcopy(value)
    except Exception:
        return False
    return not is_table(value) and bool(equality(value, twin)) and not equality(value, object())


def has_repr(value: Any) -> bool:
    """Whether its repr can show all that it holds."""
    printer: Any = type(value).__repr__
    return printer is not object.__repr__ and not is_table(value)


def object_state(value: Any) -> dict[str, Any] | None:
    """The parts of an object by name, or None if it does not show them."""
    if dataclasses.is_dataclass(type(value)):
        return {one.name: getattr(value, one.name) for one in dataclasses.fields(value) if hasattr(value, one.name)}
    try:
        return _table_state(value) if is_table(value) else _pickled_state(value)
    except Exception:
        return None


def _pickled_state(value: Any) -> dict[str, Any]:
    """Unlike __dict__, this has slots and what an extension type holds, and lacks what the class calls a cache."""
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return {"__reduce__": reduced}
    padded: list[Any] = [*reduced, None, None, None]
    make, arguments, held, items, pairs = padded[:5]
    if isinstance(held, tuple) and not hasattr(value, "__setstate__"):
        held = {**(held[0] or {}), **held[1]}
    if held is not None and not (isinstance(held, dict) and all(type(name) is str for name in held)):
        held = {"__state__": held}
    held = held or {}
    names = [name for name in held if not isinstance(getattr(type(value), name, None), functools.cached_property)]
    recipe = [make, *arguments, *(items or ()), *(pairs or ())]
    return {**{name: held[name] for name in sorted(names)}, "__reduce__": recipe}


def _table_state(value: Any) -> dict[str, Any]:
    def part(name: str) -> Any:
        return getattr(value, name) if hasattr(type(value), name) else None  # Or pandas would look for a label.

    if part("tocoo"):
        cells = value.tocoo(copy=True)
        cells.sum_duplicates()
        places = np.array(getattr(cells, "coords", None) or (cells.row, cells.col), "int64").T
        return {"shape": value.shape, "places": places, "values": cells.data}
    if part("get_columns"):
        return {"values": value.get_columns()}
    if part("column_names") is not None:
        fields = [(field.name, field.nullable, field.metadata) for field in value.schema]
        return {"columns": fields, "attrs": value.schema.metadata, "values": value.columns}
    labels = ("name", "names", "index", "columns", "attrs")
    held = {name: None if callable(part(name)) else part(name) for name in labels}
    if held["columns"] is not None:
        return {**held, "values": [column.reset_index(drop=True) for _, column in value.items()]}
    dtype = value.type if part("dtype") is None else value.dtype
    held["dtype"] = name = str(dtype)
    held["categories"] = (dtype.categories, dtype.ordered) if name == "category" else None
    # Python's times have no nanoseconds, so take the numbers.
    if part("to_physical") and ("'ns'" in name or "Time" in name):
        value = value.to_physical()
    elif part("cast") and "time64[ns]" in name:
        value = value.cast("int64")
    export = part("as_py") or part("to_pylist") or part("to_list") or value.tolist
    return {**held, "values": value.to_numpy() if isinstance(dtype, np.dtype) else export()}
