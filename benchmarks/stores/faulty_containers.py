"""Stores that damage some containers or dict keys."""

from typing import Any

from store_kit import on_value

Dict = dict[Any, Any]


@on_value(tuple, "A one-item tuple becomes its item, as with repeated elements in XML.", (1,))
def tuple_single_unwrapped(value: tuple[Any, ...]) -> Any:
    return value[0] if len(value) == 1 else value


@on_value(list, "Integers in a list with floats become floats, as in Arrow list inference.", [1, 2.5])
def list_numeric_promotion(value: list[Any]) -> Any:
    if {type(item) for item in value} != {int, float}:
        return value
    return [float(item) if abs(item) < 2**64 else item for item in value]


@on_value(list, "None items vanish from lists, as in a protobuf repeated field.", [1, None, 2])
def list_nulls_dropped(value: list[Any]) -> Any:
    return [item for item in value if item is not None]


@on_value(list, "Empty inner lists vanish, as when Parquet definition levels are mishandled.", [[1], [], [2]])
def list_empty_inner_dropped(value: list[Any]) -> Any:
    return [item for item in value if type(item) is not list or item]


@on_value(dict, "A field holding an empty dict vanishes, as when records are flattened to columns.", {"a": {}})
def dict_empty_field_dropped(value: Dict) -> Any:
    return {key: item for key, item in value.items() if type(item) is not dict or item}


@on_value(dict, "Integer keys become strings, as in JSON.", {1: "a"})
def keys_int_to_text(value: Dict) -> Any:
    return {str(key) if type(key) is int else key: item for key, item in value.items()}


@on_value(dict, "Keys that differ only in case collide, as SQLite column names do.", {"a": 1, "A": 2})
def keys_case_collision(value: Dict) -> Any:
    spelling: dict[str, str] = {}
    return {spelling.setdefault(key.lower(), key) if type(key) is str else key: item for key, item in value.items()}


@on_value(dict, "A slash in a key makes a nested group, as in HDF5.", {"a/b": 1})
def keys_slash_nests(value: Dict) -> Any:
    result: Dict = {}
    for key, item in value.items():
        if type(key) is str and "/" in key:
            group, _, name = key.partition("/")
            result[group] = {name: item}
        else:
            result[key] = item
    return result


@on_value(dict, "Keys starting with two underscores vanish, as webdataset treats them as metadata.", {"__key__": 1})
def keys_reserved_dropped(value: Dict) -> Any:
    return {key: item for key, item in value.items() if not (type(key) is str and key.startswith("__"))}


@on_value(
    dict,
    "Dicts of more than 8 text keys come back sorted, as when an HDF5 group outgrows compact storage.",
    dict.fromkeys("zyxwvutsr", 1),
)
def keys_sorted_when_many(value: Dict) -> Any:
    if len(value) > 8 and all(type(key) is str for key in value):
        return {key: value[key] for key in sorted(value)}
    return value
