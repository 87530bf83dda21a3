"""What an Arrow schema says about each field, with the features that datasets keeps in its metadata."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from dsroundtrip.adapters.pyarrow.exact_values import (
    family_of,
    inner_types,
    is_list,
    is_run_end_encoded,
    keys_of,
    values_of,
)
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.values.field_types import FieldType, FieldTypes

Keys = tuple[Hashable, ...]

_EXTENSION_NAME, _EXTENSION_METADATA = b"ARROW:extension:name", b"ARROW:extension:metadata"
# Writers keep notes to themselves under these.
_OWN_METADATA = (b"ARROW:", b"PARQUET:", b"_PL")
_FIXED_TENSOR = "arrow.fixed_shape_tensor"
_DATASETS_ARRAY = re.compile(r"datasets\..*Array\dDExtensionType")
_LIST_FEATURES = ("List", "LargeList", "Sequence")
# These hold a file.
MEDIA_FEATURES = ("Image", "Audio", "Video", "Pdf", "Nifti", "Mesh")
# With another of these, datasets decodes the same bytes to other values.
_DECODING = ("sampling_rate", "mode")


def field_types(schema: Any, first_batch: Callable[[], Any] = lambda: None) -> FieldTypes:
    """The order of a column's categories is not in the schema, but in its `first_batch`."""
    types: dict[Keys, FieldType] = {}
    for key, field in zip(keys_of(schema.names), schema):
        types.update(_of_field(field, (key,), FieldType("")))
    for keys, feature in _features(_features_of(schema), ()):
        if keys in types:
            decoding = {name: str(feature[name]) for name in _DECODING if name in feature}
            labels = [str(name) for name in feature["names"]] if isinstance(feature.get("names"), list) else None
            types[keys] = types[keys]._replace(labels=labels, metadata={**types[keys].metadata, **decoding})
            if feature["_type"] in MEDIA_FEATURES:
                is_image = feature["_type"] == "Image" and feature.get("decode", True)
                types[keys] = types[keys]._replace(media="image" if is_image else "file")
    if any(kind.categories is not None for kind in types.values()) and (batch := first_batch()) is not None:
        for key, column in zip(keys_of(batch.schema.names), batch.columns):
            if (key,) in types and getattr(column.type, "ordered", False):
                types[key,] = types[key,]._replace(categories=list(map(str, values_of(column.dictionary))))
    return {field_name((0, *keys)): kind for keys, kind in types.items()}


def _of_field(field: Any, keys: Keys, outer: FieldType) -> Iterator[tuple[Keys, FieldType]]:
    """`outer` is what the lists around it have said."""
    metadata = field.metadata or {}
    said = {_text(key): _text(value) for key, value in metadata.items() if not key.startswith(_OWN_METADATA)}
    outer = outer._replace(metadata={**outer.metadata, **said})
    if _EXTENSION_NAME in metadata:  # Its type is not registered in this process.
        outer = _extended(outer, _text(metadata[_EXTENSION_NAME]), _parsed(metadata.get(_EXTENSION_METADATA, b"")))
    return _of_type(field.type, keys, outer)


def _of_type(kind: Any, keys: Keys, outer: FieldType) -> Iterator[tuple[Keys, FieldType]]:
    family = family_of(kind)
    if isinstance(kind, pa.BaseExtensionType) and family != "bool":
        yield from _of_type(kind.storage_type, keys, _extended(outer, kind.extension_name, _parameters(kind)))
    elif pa.types.is_dictionary(kind) or is_run_end_encoded(kind):
        outer = outer._replace(categories=()) if getattr(kind, "ordered", False) else outer
        yield from _of_type(inner_types(kind)[-1], keys, outer)
    elif pa.types.is_map(kind):
        yield keys, outer._replace(family="map")
        yield from _of_field(kind.key_field, (*keys, "key"), FieldType(""))
        yield from _of_field(kind.item_field, (*keys, "value"), FieldType(""))
    elif is_list(kind):
        yield from _of_field(kind.field(0), keys, outer._replace(depth=outer.depth + 1))
    else:
        yield keys, outer._replace(family=family, names=_names(kind, family))
        fields = [kind.field(number) for number in range(kind.num_fields)]
        for key, field in zip(keys_of([field.name for field in fields]), fields):
            yield from _of_field(field, (*keys, key), FieldType(""))


def _names(kind: Any, family: str) -> list[str]:
    """Rows show a time zone, and a decimal's scale."""
    if family == "float":
        return [f"float{kind.bit_width}"]
    if family == "decimal":
        return [f"decimal of {kind.precision} digits"]
    if family in ("timestamp", "time", "duration"):
        return [f"{family}[{kind.unit}]"]
    return [str(kind)] if family == "int" else []


def _extended(outer: FieldType, name: str, parameters: Any) -> FieldType:
    if _DATASETS_ARRAY.fullmatch(name) and isinstance(parameters, list) and parameters:
        return outer._replace(shape=parameters[0])
    said = parameters if isinstance(parameters, dict) else {"the parameter": parameters}
    if name == _FIXED_TENSOR and "shape" in said:
        order = said.get("permutation") or range(len(said["shape"]))
        axes = {"dim_names": str([said["dim_names"][axis] for axis in order])} if said.get("dim_names") else {}
        return outer._replace(shape=[said["shape"][axis] for axis in order], is_flat=True, parameters=axes)
    said = {key: json.dumps(value, sort_keys=True) for key, value in said.items() if key != "uniform_shape"}
    if name == "arrow.variable_shape_tensor":
        said.setdefault("permutation", "null")
    return outer._replace(extension=name, parameters=said)


def _parameters(kind: Any) -> Any:
    if isinstance(kind, pa.ExtensionType):
        return _parsed(kind.__arrow_ext_serialize__())
    named = ("shape", "permutation", "dim_names", "type_name", "vendor_name")
    found = {name: getattr(kind, name) for name in named if hasattr(kind, name)}
    # Types that have no class in Python show theirs only in print.
    return found or dict(re.findall(r"(permutation|dim_names)=(\[.*?\])", str(kind)))


def _parsed(data: bytes) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(data)
    return _text(data) or {}


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _features_of(schema: Any) -> Any:
    found = _parsed((schema.metadata or {}).get(b"huggingface", b""))
    for key in ("info", "features"):
        found = found.get(key) if isinstance(found, dict) else None
    return found


def _features(feature: Any, keys: Keys) -> Iterator[tuple[Keys, Mapping[str, Any]]]:
    """Those that hold no others. A list is `[feature]`, or has a "feature"."""
    if isinstance(feature, list):
        for inner in feature:
            yield from _features(inner, keys)
    elif isinstance(feature, dict):
        if not isinstance(feature.get("_type"), str):
            for key, inner in feature.items():
                yield from _features(inner, (*keys, key))
        elif feature["_type"] in _LIST_FEATURES:
            yield from _features(feature.get("feature"), keys)
        else:
            yield keys, feature
