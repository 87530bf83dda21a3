"""numpy arrays as Arrow's canonical tensor types, kept exactly or refused.

A field whose arrays share one shape becomes `fixed_shape_tensor`, any other `variable_shape_tensor`. Arrays may be
None, and may sit inside lists and dicts, beside fields of one plain scalar type. No extension type is registered:
pyarrow has no constructor for `variable_shape_tensor`, so it is named in the field's metadata, as the format
specifies, and what a reader sees cannot depend on what it imported.
"""

from __future__ import annotations

import datetime
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FIXED = "arrow.fixed_shape_tensor"
VARIABLE = "arrow.variable_shape_tensor"
MAX_DEPTH = 32  # Arrow's readers limit nesting, and this also ends a sample that contains itself.


def pyarrow_major() -> int:
    return int(pa.__version__.split(".")[0])


def int32s(numbers: Any, where: str) -> Any:
    wide = np.asarray(numbers, np.int64).ravel()
    if wide.max(initial=0) >= 2**31:
        raise ValueError(f"{where} is too large for Arrow's 32-bit offsets and shapes")
    return pa.array(wide.astype(np.int32))


def encode_tensors(values: list[Any], mask: Any, where: str) -> tuple[Any, dict[str, str] | None]:
    arrays = [value for value in values if value is not None]
    dtype, shape = arrays[0].dtype, arrays[0].shape
    if dtype.kind not in "biuf" or dtype.itemsize > 8 or not dtype.isnative:
        raise TypeError(f"{where} has dtype {dtype}; a tensor holds bool, integers or floats in native byte order")
    for array in arrays:
        if (array.dtype, array.ndim) != (dtype, len(shape)):
            raise ValueError(f"{where} mixes {dtype} of rank {len(shape)} with {array.dtype} of rank {array.ndim}")
    # Arrays without elements take the variable type, since Parquet has no list of fixed size 0.
    if arrays[0].size and all(array.shape == shape for array in arrays):
        int32s([arrays[0].size], where)
        blank = np.zeros(shape, dtype)  # A null row still takes up its slots.
        flat = pa.array(np.concatenate([(blank if value is None else value).ravel() for value in values]))
        storage = pa.FixedSizeListArray.from_arrays(flat, blank.size, mask=mask)
        return pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(flat.type, shape), storage), None
    offsets = int32s(np.cumsum([0, *(0 if value is None else value.size for value in values)]), where)
    shapes = int32s([(0,) * len(shape) if value is None else value.shape for value in values], where)
    data = pa.ListArray.from_arrays(offsets, pa.array(np.concatenate([array.ravel() for array in arrays])))
    children = [data, pa.FixedSizeListArray.from_arrays(shapes, len(shape))]
    storage = pa.StructArray.from_arrays(children, ["data", "shape"], mask=mask)
    return storage, {"ARROW:extension:name": VARIABLE, "ARROW:extension:metadata": "{}"}


def encode_scalars(values: list[Any], kind: type, where: str) -> Any:
    # Always an explicit type: pyarrow's inference coerces, and crashes on some mixes of numpy scalars.
    types = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.large_string(), bytes: pa.large_binary()}
    types.update({datetime.date: pa.date32(), datetime.datetime: pa.timestamp("us")})
    if kind not in types:
        raise TypeError(f"{where} holds {kind.__module__}.{kind.__name__}, which would not come back as it is")
    if kind is datetime.datetime and any(value and (value.tzinfo or value.fold) for value in values):
        raise ValueError(f"{where} holds a datetime with a time zone or fold, which would not come back as it is")
    unsigned = kind is int and any(value and value >= 2**63 for value in values)
    try:
        return pa.array(values, pa.uint64() if unsigned else types[kind])
    except (OverflowError, ValueError) as error:
        raise ValueError(f"{where} holds a value that Arrow cannot store: {error}") from error


def encode(name: str, values: list[Any], where: str, depth: int = 0) -> tuple[Any, Any]:
    """The Arrow field and array for all the values at one place in the samples. `where` names it in errors."""
    if depth > MAX_DEPTH:
        raise ValueError(f"{where} is nested more than {MAX_DEPTH} deep")
    present = [value for value in values if value is not None]
    kinds = {type(value) for value in present}
    if len(kinds) > 1:
        raise TypeError(f"{where} mixes {' and '.join(sorted(kind.__name__ for kind in kinds))}")
    mask = pa.array([value is None for value in values], pa.bool_())
    metadata = None
    if not kinds:
        array = pa.nulls(len(values))
    elif np.ndarray in kinds:
        array, metadata = encode_tensors(values, mask, where)
    elif list in kinds:
        offsets = int32s(np.cumsum([0, *(len(value or ()) for value in values)]), where)
        field, items = encode("item", [item for value in present for item in value], f"{where}[]", depth + 1)
        array = pa.ListArray.from_arrays(offsets, items, pa.list_(field), mask=mask)
    elif dict in kinds:
        keys = list(present[0])
        for value in present:
            for key in value:
                if type(key) is not str or any(char == "\0" or "\ud800" <= char <= "\udfff" for char in key):
                    raise TypeError(f"{where} has the key {key!r}; a field name is a str in UTF-8 without NUL")
            if list(value) != keys:
                raise ValueError(f"{where} has the keys {keys} and then {list(value)}; a struct has one order of keys")
        pairs = [
            encode(key, [value and value[key] for value in values], f"{where}[{key!r}]", depth + 1) for key in keys
        ]
        if pairs:
            array = pa.StructArray.from_arrays([a for _, a in pairs], fields=[f for f, _ in pairs], mask=mask)
        else:
            array = pa.array(values, pa.struct([]))
    else:
        array = encode_scalars(values, kinds.pop(), where)
    return pa.field(name, array.type, metadata=metadata), array


def to_table(samples: Iterable[Any]) -> Any:
    """One row per sample. Raises TypeError or ValueError, naming the field, for whatever would not come back."""
    rows = list(samples)
    for row in rows:
        if type(row) is not dict:
            raise TypeError(f"A sample must be a dict, not {type(row).__name__}")
    if not rows:
        return pa.table({})
    return pa.Table.from_batches([pa.RecordBatch.from_struct_array(encode("", rows, "sample")[1])])


def extension_name(field: Any) -> str:
    """From the type where pyarrow knows it, and otherwise from the metadata that it leaves on the field."""
    name: str = getattr(field.type, "extension_name", "")
    return name or (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()


def to_numpy(row: Any, shape: Any) -> Any:
    # Row by row, because the slots of a null row would turn a whole column of integers into floats.
    return row.values.to_numpy(zero_copy_only=False).reshape(shape).copy()


def decode(field: Any, array: Any) -> list[Any]:
    storage = getattr(array, "storage", array)
    values: list[Any]
    if extension_name(field) == FIXED:
        values = [to_numpy(row, field.type.shape) if row.is_valid else None for row in storage]
    elif extension_name(field) == VARIABLE:
        values = [to_numpy(row["data"], row["shape"].as_py()) if row.is_valid else None for row in storage]
    elif pa.types.is_list(field.type):
        items, ends = decode(field.type.value_field, array.values), array.offsets.to_pylist()
        values = [items[ends[i] : ends[i + 1]] if row.is_valid else None for i, row in enumerate(array)]
    elif pa.types.is_struct(field.type):
        columns = {child.name: decode(child, array.field(i)) for i, child in enumerate(field.type)}
        values = [{k: v[i] for k, v in columns.items()} if row.is_valid else None for i, row in enumerate(array)]
    else:
        values = array.to_pylist()
    return values


def from_table(table: Any) -> list[Any]:
    """The samples in a table that `to_table` made. Every array is a writable copy."""
    columns = {
        field.name: [value for chunk in column.chunks for value in decode(field, chunk)]
        for field, column in zip(table.schema, table.columns)
    }
    return [{name: values[i] for name, values in columns.items()} for i in range(table.num_rows)]


def write(samples: Iterable[Any], path: Path) -> None:
    table = to_table(samples)
    with pa.ipc.new_file(str(path / "data.arrow"), table.schema) as writer:
        writer.write_table(table)


def read_table(path: Path) -> Any:
    return pa.ipc.open_file((path / "data.arrow").read_bytes()).read_all()


def read(path: Path) -> list[Any]:
    return from_table(read_table(path))


def check_parquet(field: Any, array: Any, where: str) -> None:
    """Refuse what this pyarrow would fail to write, or would write and then fail to read."""
    if extension_name(field):
        if array.null_count and pyarrow_major() < 26:
            raise ValueError(f"{where} has a None tensor, which needs pyarrow 26 in Parquet; this is {pa.__version__}")
    elif pa.types.is_list(field.type):
        check_parquet(field.type.value_field, array.values, f"{where}[]")
    elif pa.types.is_struct(field.type):
        if not field.type.num_fields:
            raise ValueError(f"{where} is an empty dict, which Parquet cannot store")
        for i, child in enumerate(field.type):
            check_parquet(child, array.field(i), f"{where}[{child.name!r}]")


def write_parquet(samples: Iterable[Any], path: Path) -> None:
    table = to_table(samples)
    if table.num_rows and not table.num_columns:
        raise ValueError("sample is an empty dict, which Parquet cannot store")
    for field, column in zip(table.schema, table.columns):
        check_parquet(field, column.chunk(0), f"sample[{field.name!r}]")
    pq.write_table(table, path / "data.parquet")


def read_parquet(path: Path) -> list[Any]:
    try:
        with pq.ParquetFile(path / "data.parquet") as file:
            return from_table(file.read())
    except pa.ArrowInvalid as error:
        if pyarrow_major() < 26 and "Expected all lists to be of size" in str(error):
            raise ValueError(f"Reading None tensors from Parquet needs pyarrow 26; this is {pa.__version__}") from error
        raise


def read_with_datasets(path: Path) -> list[Any]:
    import datasets

    with tempfile.TemporaryDirectory() as cache:
        return list(datasets.Dataset.from_parquet(str(path / "data.parquet"), cache_dir=cache, keep_in_memory=True))


# Prints a line with the extension types that it recognises, then the table as it read it.
CHILD = """
import json, sys
for module in sys.argv[2:]:
    __import__(module)
import pyarrow as pa

def recognised(kind):
    if isinstance(kind, pa.BaseExtensionType):
        return [kind.extension_name]
    return [name for i in range(kind.num_fields) for name in recognised(kind.field(i).type)]

table = pa.ipc.open_file(sys.argv[1]).read_all()
sys.stdout.buffer.write(json.dumps(recognised(pa.struct(list(table.schema)))).encode() + b"\\n")
with pa.ipc.new_stream(sys.stdout.buffer, table.schema) as writer:
    writer.write_table(table)
"""


def tensor_types(fields: Iterable[Any]) -> list[str]:
    names = []
    for field in fields:
        children = (field.type.field(i) for i in range(field.type.num_fields))
        names += [extension_name(field)] if extension_name(field) else tensor_types(children)
    return names


def read_in_new_process(path: Path, *imports: str) -> list[Any]:
    """Read in a process that imports only `imports`, in that order, and require it to see the canonical types."""
    command = [sys.executable, "-c", CHILD, str(path.resolve() / "data.arrow"), *imports]
    # In `path`, because a folder named datasets in the working directory would hide the library.
    child = subprocess.run(command, cwd=path, stdin=subprocess.DEVNULL, capture_output=True, timeout=120, check=False)
    who = f"A process that imports {' and then '.join(imports)}"
    if child.returncode:
        raise RuntimeError(f"{who} exited with {child.returncode}: {child.stderr.decode(errors='replace')[-2000:]}")
    line, _, stream = child.stdout.partition(b"\n")
    # pyarrow knows variable_shape_tensor from 24.
    expected = [name for name in tensor_types(read_table(path).schema) if name == FIXED or pyarrow_major() >= 24]
    seen = [name for name in json.loads(line) if name == FIXED or pyarrow_major() >= 24]
    if seen != expected:
        raise TypeError(f"{who} sees the extension types {seen}, not {expected}")
    return from_table(pa.ipc.open_stream(stream).read_all())


def read_pyarrow_only(path: Path) -> list[Any]:
    return read_in_new_process(path, "pyarrow")


def read_datasets_first(path: Path) -> list[Any]:
    return read_in_new_process(path, "datasets", "pyarrow")


def read_datasets_last(path: Path) -> list[Any]:
    return read_in_new_process(path, "pyarrow", "datasets")


# A new process has to import datasets, which takes seconds.
WITH_DATASETS = {"cases": "few", "families": ["array-columns-varying"], "requires": ["datasets"], "deadline": 90}
COLUMNS = ["array-columns-fixed", "array-columns-varying"]

families = ["uniform-scalars", "uniform-many", "array*", "ragged-arrays", "!arrays-edges"]
probes = "some"
routes: dict[str, dict[str, Any]] = {
    "parquet": {"write": write_parquet, "read": read_parquet},
    "pyarrow-only": {"read": read_pyarrow_only, "cases": "few", "families": COLUMNS, "deadline": 60},
    "datasets-first": {"read": read_datasets_first, **WITH_DATASETS},
    "datasets-last": {"read": read_datasets_last, **WITH_DATASETS},
    "datasets": {
        "write": write_parquet,
        "read": read_with_datasets,
        "cases": "few",
        "families": COLUMNS,
        "requires": ["datasets"],
    },
}
