"""Stores that damage some numpy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from store_kit import on_value

Array = NDArray[Any]


@on_value(np.ndarray, "Fortran-ordered data is read as C-ordered, as when npy's flag is ignored.", np.eye(2, 3, 1).T)
def array_fortran_scrambled(value: Array) -> Any:
    return value.ravel("F").reshape(value.shape) if value.flags.f_contiguous and value.ndim > 1 else value


@on_value(np.ndarray, "Big-endian bytes are read as native, as when only dtype.name is kept.", np.array([1], ">i4"))
def array_byte_order_ignored(value: Array) -> Any:
    return value.view(value.dtype.newbyteorder("=")) if value.dtype.byteorder == ">" else value


@on_value(np.ndarray, "0-d arrays gain an axis, as in writers that call ascontiguousarray.", np.array(3))
def array_zero_dim_promoted(value: Array) -> Any:
    return value.reshape(1) if value.ndim == 0 else value


@on_value(np.ndarray, "Empty arrays lose their shape, as with nested lists in JSON.", np.zeros((0, 4)))
def array_empty_shape_lost(value: Array) -> Any:
    return value.reshape(0) if value.size == 0 else value


@on_value(np.ndarray, "float16 widens to float32, as in a TFRecord FloatList.", np.ones(2, np.float16))
def array_half_widened(value: Array) -> Any:
    return value.astype(np.float32) if value.dtype == np.float16 else value


@on_value(np.ndarray, "Boolean arrays become uint8, as in MATLAB files read by scipy.", np.array([True, False]))
def array_bool_as_bytes(value: Array) -> Any:
    return value.astype(np.uint8) if value.dtype.kind == "b" else value


@on_value(np.ndarray, "A single-channel image loses its last axis, as through PNG.", np.ones((2, 2, 1), np.uint8))
def array_channel_squeezed(value: Array) -> Any:
    return value[..., 0] if value.dtype == np.uint8 and value.ndim == 3 and value.shape[2] == 1 else value


@on_value(np.ndarray, "datetime64[s] becomes [ms], as in Parquet, which has no seconds unit.", np.array([1], "M8[s]"))
def array_time_unit_changed(value: Array) -> Any:
    return value.astype("M8[ms]") if value.dtype == np.dtype("M8[s]") else value


@on_value(np.ndarray, "Text arrays shrink to their longest item, as through Arrow strings.", np.array(["a"], "U8"))
def array_text_width_lost(value: Array) -> Any:
    return np.array(value.tolist(), str) if value.dtype.kind == "U" and value.dtype.isnative and value.size else value


@on_value(np.ndarray, "Structured arrays lose their fields, as when dtype.str is kept.", np.zeros(2, [("a", "i4")]))
def array_fields_lost(value: Array) -> Any:
    return value.view(value.dtype.str) if value.dtype.names and not value.dtype.hasobject else value


@on_value(np.ndarray, "NaN in float arrays becomes zero, as under HDF5's scale-offset filter.", np.array([1, np.nan]))
def array_nan_filled(value: Array) -> Any:
    if value.dtype.kind == "f" and np.isnan(value).any():
        value = value.copy("K")  # it may be read-only
        value[np.isnan(value)] = 0
    return value


@on_value(
    np.ndarray,
    "In arrays over 1 MiB the last partial chunk reads as zeros, as with an unflushed Zarr chunk.",
    np.ones(2**20 + 1, np.uint8),
)
def array_last_chunk_lost(value: Array) -> Any:
    if value.nbytes > 2**20 and value.dtype.kind in "biufc":
        value = value.copy("K")
        per_chunk = 2**20 // value.itemsize
        value.flat[value.size // per_chunk * per_chunk :] = 0
    return value
