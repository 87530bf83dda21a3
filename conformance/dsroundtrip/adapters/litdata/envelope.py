"""Store any picklable samples in litdata, exactly. This module stands alone: copy it into your project.

litdata picks one serializer per leaf from the first sample and applies it to all the others, which cuts short or
misreads samples that differ. An envelope gives every row the same layout: the declared tensor fields stay tensors,
and everything else goes into one bytes item.

    envelope = Envelope(["pixels"])
    envelope.write(samples, "cache", chunk_size=1000)  # or return envelope.pack(sample) from an `optimize` transform
    dataset = EnvelopeDataset("cache", shuffle=True)

The bytes item is a pickle, so open only caches that you trust. A DataLoader treats the unpacked samples like any
others: its default collation converts values (`collate_fn=list` does not), and its workers send numpy arrays back in
native byte order. Of an animated image, only the current frame is stored: give its file's bytes instead.
"""

from __future__ import annotations

import copy
import importlib.util
import inspect
import io
import json
import operator
import pickle
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import litdata
import numpy as np
import torch
from litdata.streaming.writer import BinaryWriter

FORMAT = 1


class UnreadableCacheError(ValueError):
    """The cache cannot be read in this environment and has to be rebuilt."""


def is_plain_tensor(value: Any) -> bool:
    """Whether dtype, shape and elements are all that there is to store."""
    return (
        type(value) is torch.Tensor
        and value.layout == torch.strided
        and value.device.type == "cpu"
        and not (value.requires_grad or value.is_quantized or value.is_nested or vars(value))
    )


def storable(tensor: Any) -> Any:
    """The same bits in a dtype that litdata and numpy both know: bfloat16, uint32 and the like become integers."""
    tensor = tensor.resolve_conj().resolve_neg()
    known = (torch.bool, torch.uint8, torch.float16, torch.float32, torch.float64, torch.complex64, torch.complex128)
    if tensor.dtype in known:
        return tensor
    return tensor.view({1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.element_size()])


class _Call:
    """Pickled as a call, which is made when it is loaded."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.call = function, arguments

    def __reduce__(self) -> Any:
        return self.call


class ExactPickler(pickle.Pickler):
    """Mends what plain pickle changes. Its pickles name nothing in this module, so the module can be renamed."""

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is np.ndarray and not obj.dtype.hasobject:
            # Even protocol 5 drops the byte order of strided and datetime arrays.
            order: Any = "F" if np.isfortran(obj) else "C"
            return np.ndarray, (obj.shape, obj.dtype, bytearray(obj.tobytes(order)), 0, None, order)
        if type(obj) in (np.str_, np.bytes_):  # numpy would drop trailing NULs.
            return type(obj), (obj[:],)
        if is_plain_tensor(obj):
            # torch would store the whole base of a view, and cannot load some dtypes again.
            stored = storable(obj)
            if stored.dtype != obj.dtype:
                return operator.methodcaller("view", obj.dtype), (stored,)
            return torch.tensor, (stored.numpy(),)
        if hasattr(type(obj), "getpalette") and getattr(obj.palette, "mode", None) == "RGBA":
            # Pillow would drop the alpha of the image's palette.
            opaque = pickle.loads(pickle.dumps(obj))
            restore = operator.methodcaller("putpalette", obj.getpalette("RGBA"), "RGBA")
            return operator.getitem, ((opaque, _Call(restore, opaque)), 0)
        return NotImplemented


class Envelope:
    """Packs samples into rows that all have one layout.

    `tensor_fields` names the keys that stay tensors; the first sample fixes the dtype and rank of each. Every
    `optimize` worker has its own first sample, so there it is better to fix them up front, with a mapping such as
    `{"pixels": (torch.uint8, 3)}`.
    """

    def __init__(self, tensor_fields: Iterable[Hashable] | Mapping[Any, tuple[Any, int]] = ()) -> None:
        if isinstance(tensor_fields, (str, bytes)):
            raise TypeError(f"tensor_fields is a collection of names: write [{tensor_fields!r}]")
        self.tensor_fields = list(dict.fromkeys(tensor_fields))
        self.layouts = dict(tensor_fields) if isinstance(tensor_fields, Mapping) else {}
        self.stamp = f"envelope={FORMAT} litdata={litdata.__version__} numpy={np.__version__}"

    def pack(self, sample: Any) -> tuple[Any, ...]:
        """The row to hand to litdata. Raises ValueError if a declared field is not the tensor that it should be."""
        tensors = [self._tensor(sample, name) for name in self.tensor_fields]
        rest = copy.copy(sample) if tensors else sample
        slots = []
        for name, tensor in zip(self.tensor_fields, tensors):
            rest[name] = None  # Holds the key's place in the order.
            slots.append((list(rest).index(name), tensor.dtype))
        payload = io.BytesIO()
        ExactPickler(payload, protocol=5).dump((rest, slots))
        return self._row(self.stamp, payload.getvalue(), [storable(tensor) for tensor in tensors])

    @staticmethod
    def unpack(row: tuple[Any, ...]) -> Any:
        """The sample in a row. It shares no memory with the row, which litdata may cache or map read-only."""
        ((stamp, payload),) = row[0].items()
        try:
            sample, slots = pickle.loads(payload)
        except (ImportError, AttributeError) as error:
            raise UnreadableCacheError(
                f"A sample written with {stamp} needs code that is missing here ({error}). Rebuild the cache."
            ) from error
        for (position, dtype), tensor in zip(slots, row[1:]):
            # numpy makes the copy because the stored elements may be unaligned.
            sample[list(sample)[position]] = torch.from_numpy(tensor.numpy().copy()).view(dtype)
        return sample

    def write(self, samples: Iterable[Any], path: str | Path, **options: Any) -> None:
        """Write a new cache, one sample at a time. `options` go to litdata's BinaryWriter."""
        if any(Path(path).glob("*index.json")):
            raise FileExistsError(f"{path} already holds a cache, which litdata would silently keep. Delete it first.")
        if options.get("chunk_size") is None:
            options.setdefault("chunk_bytes", "64MB")
        writer = BinaryWriter(str(path), **options)
        index = -1
        for index, sample in enumerate(samples):
            writer.add_item(index, self.pack(sample))
        if index < 0:
            # litdata can neither finish nor open a cache without rows. EnvelopeDataset hides this one.
            writer.add_item(0, self._row(f"{self.stamp} empty", b"", []))
        writer.done()
        writer.merge()

    @staticmethod
    def _row(stamp: str, payload: bytes, tensors: list[Any]) -> tuple[Any, ...]:
        # The stamp is a key, because litdata keeps keys once, in index.json, whoever does the writing.
        # There is always a tensor, because from 0.2.74 rows without one take an Arrow path: what it writes may need
        # pyarrow and that version to read, or, with zstd, may not be readable at all.
        return ({stamp: payload}, *(tensors or [torch.zeros(1, dtype=torch.uint8)]))

    def _tensor(self, sample: Any, name: Hashable) -> Any:
        if not isinstance(sample, dict) or name not in sample:
            raise ValueError(f"Tensor field {name!r} is missing from a sample of type {type(sample).__name__}")
        value = sample[name]
        if not isinstance(value, torch.Tensor):
            raise ValueError(f"Tensor field {name!r} is not a tensor: got {type(value).__name__}")
        if not is_plain_tensor(value):
            raise ValueError(f"Tensor field {name!r} must be a plain, dense CPU tensor that does not require grad")
        dtype, rank = self.layouts.setdefault(name, (value.dtype, value.ndim))
        if (value.dtype, value.ndim) != (dtype, rank):
            raise ValueError(
                f"Tensor field {name!r} changed from {dtype} of rank {rank} to {value.dtype} of rank {value.ndim}"
            )
        return value


class EnvelopeDataset(litdata.StreamingDataset):  # type: ignore[misc]
    """A StreamingDataset, with the same options, that yields unpacked samples. A `transform` gets them unpacked."""

    def __init__(self, path: str | Path, *, transform: Any = None, **options: Any) -> None:
        if "transform" not in inspect.signature(litdata.StreamingDataset.__init__).parameters:
            raise UnreadableCacheError(f"litdata {litdata.__version__} is too old to unpack an envelope. Upgrade it.")
        transform = transform or getattr(self, "transform", [])  # litdata also lets a subclass define it.
        steps = transform if isinstance(transform, list) else [transform]
        super().__init__(str(path), **options)
        self.transform = [Envelope.unpack, *steps]
        config = json.loads(Path(self.input_dir.path, "index.json").read_bytes())["config"]
        stamp = re.search(r'envelope=(\d+) [^"\\]*', config.get("data_spec") or "")
        if stamp is None:
            raise UnreadableCacheError(f"{path} was not written through an Envelope. Rebuild the cache.")
        self.stamp = stamp[0]
        if int(stamp[1]) != FORMAT:
            raise UnreadableCacheError(
                f"{path} was written with {self.stamp}, but this code reads format {FORMAT}. Rebuild the cache."
            )
        # Every version reads the row layout. Only the zstd framing that newer ones default to is not portable.
        framed = config.get("compression_level") in ("batch", "sample")
        if framed and importlib.util.find_spec("litdata.streaming.framed_zstd") is None:
            raise UnreadableCacheError(
                f"{path} was written with {self.stamp} in zstd frames, which litdata {litdata.__version__} cannot "
                "read. Rebuild the cache with this version, or with compression_level='chunk'."
            )
        if self.stamp.endswith(" empty"):
            self.region_of_interest = [(0, 0)] * len(self.subsampled_files)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):  # litdata's own slicing skips the transform.
            return [self[i] for i in range(*index.indices(len(self)))]
        return super().__getitem__(index)


# The rest connects the envelope to dsroundtrip. A copy does not need it.


def uniform_tensor_fields(samples: list[Any]) -> list[Hashable]:
    """The keys that hold a tensor of one dtype and rank in every sample."""
    if not samples or not all(isinstance(sample, dict) for sample in samples):
        return []
    return [
        name
        for name in samples[0]
        if all(is_plain_tensor(sample.get(name)) for sample in samples)
        and len({(sample[name].dtype, sample[name].ndim) for sample in samples}) == 1
    ]


def write(samples: Iterable[Any], path: Path, chunk_size: int | None = None) -> None:
    rows = list(samples)
    Envelope(uniform_tensor_fields(rows)).write(rows, path, chunk_size=chunk_size)


def read(path: Path) -> Iterable[Any]:
    dataset: Iterable[Any] = EnvelopeDataset(path)
    return dataset


def read_by_index(path: Path) -> list[Any]:
    dataset = EnvelopeDataset(path)
    return [dataset[i] for i in range(len(dataset))]


def read_shuffled(path: Path) -> list[Any]:
    return list(EnvelopeDataset(path, shuffle=True))


def read_with_workers(path: Path) -> Iterator[Any]:
    # The default collation would convert the values.
    for batch in litdata.StreamingDataLoader(EnvelopeDataset(path), batch_size=1, num_workers=2, collate_fn=list):
        yield from batch


families = ["*"]
cases = "some"
probes = "few"
routes: dict[str, dict[str, Any]] = {
    "index": {"read": read_by_index, "cases": "few"},
    "shuffled": {"read": read_shuffled, "rows": "unordered", "cases": "few"},
    "loader-2": {
        "read": read_with_workers,
        "rows": "unordered",
        "cases": "few",
        "families": ["uniform-tensor", "tensors-dtypes"],
    },
}
