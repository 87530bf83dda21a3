"""What a schema says of the values, as a seal holds it: with a hash in place of each name."""

from collections.abc import Iterable, Mapping, Sequence

from dsroundtrip.core.sealing.row_hashes import Hashing, Slots, name_hash
from dsroundtrip.core.values.field_types import FieldType, FieldTypes, TypedFile
from dsroundtrip.runtime.sources.seals import SealedMeaning

_UNKNOWN = "another one, which the seal does not spell out"


def _first_types(files: Sequence[TypedFile]) -> FieldTypes:
    """Libraries go by the first file."""
    return {field: kind for file in reversed(files) for field, kind in file.types.items()}


def sealed_meanings(files: Sequence[TypedFile]) -> dict[str, SealedMeaning]:
    return {
        name_hash(field): SealedMeaning(
            kind.family,
            None if kind.labels is None else list(map(name_hash, kind.labels)),
            {name_hash(key): name_hash(value) for key, value in kind.parameters.items()},
        )
        for field, kind in _first_types(files).items()
        if kind.labels or kind.parameters
    }


def sealed_types(meanings: Mapping[str, SealedMeaning], copy: Sequence[TypedFile]) -> FieldTypes:
    """For the fields that the copy has types for, and in the copy's words where it has them."""
    found = {}
    for field, own in _first_types(copy).items():
        if meaning := meanings.get(name_hash(field)):
            words = _by_hash(word for file in copy if field in file.types for word in _words(file.types[field]))
            labels = meaning.labels and [words.get(it, f"<sealed name {n}>") for n, it in enumerate(meaning.labels)]
            parameters = {words[key]: words.get(it, _UNKNOWN) for key, it in meaning.parameters.items() if key in words}
            found[field] = FieldType(meaning.family, labels=labels, extension=own.extension, parameters=parameters)
    return found


def _words(kind: FieldType) -> list[str]:
    return [*(kind.labels or ()), *kind.parameters, *kind.parameters.values()]


def _by_hash(names: Iterable[str]) -> dict[str, str]:
    return {name_hash(name): name for name in set(names)}


def hashing_of(slots: Slots, types: FieldTypes, sealed: FieldTypes) -> Hashing:
    """For a file with these `types`."""
    shapes = {
        field: [extent or 0 for extent in kind.shape]
        for field, kind in types.items()
        if kind.is_flat and kind.shape and len(kind.shape) > 1
    }
    labels: dict[str, list[int | str]] = {}
    for field, kind in types.items():
        if kind.labels and field in sealed and (names := sealed[field].labels) and list(kind.labels) != names:
            numbers = {name: number for number, name in enumerate(names)}
            labels[field] = [numbers.get(name, name) for name in kind.labels]
    return Hashing(slots, shapes, labels)
