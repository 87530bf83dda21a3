"""Shared parts of the detection stores: an exact pickle, and decorators that add one lossy step to it."""

import io
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

Rows = list[Any]
Step = Callable[[Any], Any]


def _with_palette(image: Any, colours: list[int]) -> Any:
    image.putpalette(colours, "RGBA")
    return image


class _ExactPickler(pickle.Pickler):
    """Plain pickle is itself slightly lossy for numpy and Pillow, which would give every store a second fault."""

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is np.ndarray and not obj.dtype.isnative and obj.dtype.names is None:
            # numpy may unpickle a byte-swapped array as a native one.
            return np.ndarray.view, (obj.view(obj.dtype.newbyteorder()), obj.dtype)
        if type(obj) in (np.longlong, np.ulonglong):  # would come back as int64 and uint64
            return type(obj), (int(obj),)
        if type(obj) is np.str_:  # would lose trailing NULs
            return np.str_, (str.__str__(obj),)
        if type(obj) is np.bytes_:
            return np.bytes_, (bytes.__getitem__(obj, slice(None)),)
        if hasattr(type(obj), "getpalette") and getattr(obj.palette, "mode", None) == "RGBA":  # would turn opaque
            return _with_palette, (pickle.loads(pickle.dumps(obj)), obj.getpalette("RGBA"))
        return NotImplemented


def dumps(value: Any) -> bytes:
    buffer = io.BytesIO()
    _ExactPickler(buffer, protocol=5).dump(value)
    return buffer.getvalue()


def loads(data: bytes) -> Any:
    return pickle.loads(data)


class Store(ABC):
    """Base of every store, so that a runner can find them with isinstance."""

    @abstractmethod
    def write(self, samples: Iterable[Any], path: Path) -> None: ...

    @abstractmethod
    def read(self, path: Path) -> Iterable[Any]: ...


class FaultyStore(Store):
    """One pickle, with a lossy step before writing or after reading."""

    def __init__(self, fault: str, witness: Rows, before: Step = list, after: Step = list) -> None:
        self.fault = fault
        self.witness = witness
        self._before = before
        self._after = after

    def write(self, samples: Iterable[Any], path: Path) -> None:
        # The step works on a copy, so it can never change the caller's samples.
        (path / "data.pkl").write_bytes(dumps(self._before(loads(dumps(list(samples))))))

    def read(self, path: Path) -> Iterable[Any]:
        result: Iterable[Any] = self._after(loads((path / "data.pkl").read_bytes()))
        return result


def walk(value: Any, kind: type, step: Step) -> Any:
    """Apply `step`, innermost first, to every value of exactly the type `kind`. Dict keys are left alone."""
    if type(value) in (dict, list, tuple, set, frozenset):
        old = list(value.values() if type(value) is dict else value)
        new = [walk(item, kind, step) for item in old]
        # Untouched containers are kept, so that shared objects stay shared.
        if any(a is not b for a, b in zip(old, new, strict=True)):
            value = dict(zip(value, new, strict=True)) if type(value) is dict else type(value)(new)
    return step(value) if type(value) is kind else value


def on_value(kind: type, fault: str, example: Any) -> Callable[[Step], FaultyStore]:
    """Turn a function of one value of type `kind` into a store; `example` is a value that it damages."""

    def build(step: Step) -> FaultyStore:
        return FaultyStore(fault, [{"x": example}], before=lambda rows: [walk(row, kind, step) for row in rows])

    return build


def on_rows(fault: str, witness: Rows) -> Callable[[Step], FaultyStore]:
    """Turn a function of all the rows, applied when writing, into a store."""
    return lambda step: FaultyStore(fault, witness, before=step)


def on_read(fault: str, witness: Rows) -> Callable[[Step], FaultyStore]:
    """Turn a function of all the rows, applied when reading, into a store."""
    return lambda step: FaultyStore(fault, witness, after=step)
