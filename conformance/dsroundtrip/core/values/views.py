"""Small ways to look at one aspect of a value. Standalone scripts copy these, so they import nothing of ours."""

from __future__ import annotations

from typing import Any

import numpy as np

MISSING = "<missing>"


def at(value: Any, *path: Any) -> Any:
    for step in path:
        try:
            value = value[step] if hasattr(value, "__getitem__") else getattr(value, step)
        except (LookupError, TypeError, AttributeError):
            return MISSING
    return value


def plain(value: Any) -> Any:
    """The bare values, whatever holds them."""
    if isinstance(value, (bytearray, memoryview)):
        return bytes(value)
    if getattr(type(value), "fold", None) and value.fold and value.utcoffset() is None:  # == does not see it.
        return repr(value)
    if "64[" in str(getattr(value, "dtype", "")):  # tolist() can turn a datetime64 into an int.
        return str(value)
    if hasattr(value, "tolist") or hasattr(value, "numpy"):
        value = value.tolist() if hasattr(value, "tolist") else np.asarray(value.numpy()).tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, complex)):
        return [plain(item) for item in ((value.real, value.imag) if isinstance(value, complex) else value)]
    if isinstance(value, int) and value.bit_length() > 4096:  # Python refuses to print it in decimal.
        return f"int {value:#x}"
    return f"float {value}" if isinstance(value, float) and repr(value) in ("nan", "-0.0") else value


def dtype_name(value: Any) -> str:
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
    if isinstance(dtype, np.dtype):
        # Like the memory layout, byte order changes no value. pickle drops it, and StringDType has none.
        return str(dtype if dtype.kind == "T" else dtype.newbyteorder("="))
    return str(getattr(dtype, "name", dtype)).replace("torch.", "")


def shape(value: Any) -> tuple[int, ...]:
    return tuple(value.shape) if hasattr(value, "shape") else np.shape(value)


def zone(value: Any) -> str:
    """A named time zone, or else the offset from UTC."""
    name = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
    return str(name if name not in (None, "UTC") else value.utcoffset())
