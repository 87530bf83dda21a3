"""Parquet's INT96 timestamps, which Spark and Hive write.

They have both nanoseconds and any year, and no Arrow type has. pyarrow reads them as nanoseconds that wrap around
outside the years 1677 to 2262, or as milliseconds. The two reads together give the stored value.
"""

from __future__ import annotations

import contextlib
import datetime as dt
from typing import Any

import pyarrow as pa

from dsroundtrip.core.values.scalars import essence
from dsroundtrip.core.values.times import ExactTime, kind_of_time

BOTH_READS = ["INT96 in nanoseconds", "INT96 in milliseconds"]
_LAST_MILLISECOND = 2**63 // 10**6


def with_both_reads(fine: Any, coarse: Any) -> Any:
    """One batch of two. A column that may have wrapped becomes a struct of both reads, which `to_rows` knows."""
    columns = [
        pa.StructArray.from_arrays([one, other], BOTH_READS) if one.type != other.type and _may_wrap(other) else one
        for one, other in zip(fine.columns, coarse.columns)
    ]
    fields = [field.with_type(column.type) for field, column in zip(fine.schema, columns)]
    return pa.RecordBatch.from_arrays(columns, schema=pa.schema(fields, fine.schema.metadata))


def _may_wrap(coarse: Any) -> bool:
    if not pa.types.is_timestamp(coarse.type):
        return True
    return bool((abs(coarse.view(pa.int64()).fill_null(0).to_numpy()) >= _LAST_MILLISECOND).any())


def unwrapped(fine: Any, coarse: Any) -> Any:
    """One value, from its two reads."""
    if type(fine) is dict:
        return {key: unwrapped(item, coarse[key]) for key, item in fine.items()}
    if type(fine) in (list, tuple):
        return type(fine)(map(unwrapped, fine, coarse))
    if kind_of_time(fine) != "datetime":
        return fine
    counts: list[Any] = [essence(fine), essence(coarse)]
    (label, wrapped), (_, near) = counts
    exact = near + (wrapped - near) % 2**64
    if exact == wrapped:
        return fine
    with contextlib.suppress(ValueError):
        if type(coarse) is dt.datetime and not exact % 1000:
            return coarse.replace(microsecond=coarse.microsecond + (exact - near) // 1000)
    return ExactTime("datetime", exact, "0:00:00" if label == "instant" else None)
