"""Store any picklable samples in litdata, exactly. This module stands alone: copy it into your project.

litdata picks one serializer per leaf from the first sample and applies it to all the others, which cuts short or
misreads samples that differ. An envelope gives every row the same layout: the declared tensor fields stay tensors,
and everything else goes into one bytes item.

    envelope = Envelope(["pixels"])
    envelope.write(samples, "cache", chunk_size=1000)  # or return envelope.pack(sample) from an `optimize` transform
    envelope.append(more, "cache")  # or pack them in `optimize(..., mode="append")`
    dataset = EnvelopeDataset("cache", shuffle=True)

The bytes item is a pickle, so open only caches that you trust. A DataLoader treats the unpacked samples like any
others: its default collation converts values (`collate_fn=list` does not), and its workers send numpy arrays back in
native byte order, and only the current frame of an animated image.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib.util
import inspect
import io
import json
import multiprocessing
import operator
import os
import pickle
import re
import tempfile
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import litdata
import numpy as np
import torch
from litdata.streaming.resolver import Dir
from litdata.streaming.writer import BinaryWriter

FORMAT = 1
# It names no version of a library, since litdata joins only the work of writers whose stamps are equal.
STAMP = f"envelope={FORMAT} pickle=5"
_ANY_STAMP = re.compile(r'envelope=(\d+) [^"\\]*')
# Ends the stamp of a cache that was written without samples. Its first chunk is then a placeholder.
_EMPTY = " empty"
# Pillow's images of these formats can seek after their file is closed.
_DECODED_FROM_MEMORY = ("WEBP", "AVIF")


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


def _after(value: Any, *calls: _Call) -> Any:
    """What to pickle for a value that is finished by these calls."""
    return operator.getitem, ((value, *calls), 0)


def _method(value: Any, name: str, *arguments: Any) -> _Call:
    return _Call(operator.methodcaller(name, *arguments), value)


def _reduce_image(image: Any) -> Any:
    """Pillow's own pickle drops all frames but the current one, the alpha of a palette, and some of the metadata."""
    from PIL import Image

    file = _file_of_frames(image)  # First, since loading may let go of the file.
    image.load()
    if file is None and image.format in _DECODED_FROM_MEMORY and vars(image).get("n_frames", 1) > 1:
        file = _encoded_again(image)
    if file is None:
        built, calls = _Call(pickle.loads, pickle.dumps(image, protocol=5)), []
        attributes = {name: vars(image)[name] for name in ("_text", "quantization", "tag_v2") if name in vars(image)}
    else:
        built = _Call(Image.open, _Call(io.BytesIO, file))
        info, attributes = _Call(getattr, built, "info"), {}
        calls = [_method(built, "seek", image.tell()), _method(built, "load"), *_refill(info, image.info)]
    if vars(image).get("_exif") is not None:
        attributes["_exif"] = _method(built, "getexif")
        calls += _refill(attributes["_exif"], image.getexif())
    if file is not None and not _shows(file, image):  # The current frame was edited in place.
        calls.append(_Call(Image.Image.__setstate__, built, [info, *Image.Image.__getstate__(image)[1:]]))
    if getattr(image.palette, "mode", None) == "RGBA":
        calls.append(_method(built, "putpalette", image.getpalette("RGBA"), "RGBA"))
    return _after(built, *calls, *(_Call(setattr, built, name, value) for name, value in attributes.items()))


def _refill(mapping: _Call, items: Mapping[Any, Any]) -> list[_Call]:
    """In place, since the image's decoder may hold the same mapping."""
    return [_method(mapping, "clear"), _method(mapping, "update", dict(items))]


def _file_of_frames(image: Any) -> bytes | None:
    """The file of an image that has several frames. It does not seek the image, which would undo an edit."""
    from PIL import Image

    attributes: Any = vars(image)
    if type(image).seek is Image.Image.seek or attributes.get("is_animated") is False:
        return None
    for stream in (attributes.get("_fp"), attributes.get("fp")):
        # A stream may be gone, be closed, or hold the pixels of one frame.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            position = stream.tell()
            stream.seek(0)
            file: bytes = stream.read()
            stream.seek(position)
            return file if getattr(Image.open(io.BytesIO(file)), "is_animated", False) else None
    is_animated = attributes.get("is_animated", False)
    with contextlib.suppress(OSError, EOFError):
        file = Path(attributes.get("filename", "")).read_bytes()
        is_animated = is_animated or getattr(Image.open(io.BytesIO(file)), "is_animated", False)
        # Another file may have taken that name.
        if is_animated and _shows(file, image):
            return file
    if is_animated and image.format not in (*_DECODED_FROM_MEMORY, "MPO"):  # An MPO's others are previews.
        raise ValueError(
            f"This {image.format} image has more frames, but its file is closed and it no longer matches that file. "
            "Pack it while it is open, or pack image.copy() to store the current frame alone."
        )
    return None


def _shows(file: bytes, image: Any) -> bool:
    """Whether the file has the mode, size, palette and pixels of the image, in the image's current frame."""
    from PIL import Image

    opened = Image.open(io.BytesIO(file))
    opened.seek(image.tell())
    return bool(Image.Image.__getstate__(opened)[1:] == Image.Image.__getstate__(image)[1:])


def _encoded_again(image: Any) -> bytes:
    """A lossless WebP of an image whose frames only its decoder still holds."""
    from PIL import Image, ImageSequence

    current, info, exif = image.tell(), dict(image.info), vars(image).get("_exif")
    pixels = Image.Image.__getstate__(image)[1:]
    frames = [frame.copy() for frame in ImageSequence.Iterator(image)]
    image.seek(current)
    image.load()
    Image.Image.__setstate__(image, [info, *pixels])  # Seeking has undone any edit.
    image._exif = exif
    file, durations = io.BytesIO(), [frame.info["duration"] for frame in frames]
    options = {"duration": durations, "loop": info.get("loop", 0), "lossless": True, "exact": True}
    frames[0].save(file, "WEBP", save_all=True, append_images=frames[1:], **options)
    written = [(frame.mode, frame.tobytes()) for frame in ImageSequence.Iterator(Image.open(file))]
    if written != [(frame.mode, frame.tobytes()) for frame in frames]:
        raise ValueError(f"This animated {image.format} image has let go of its file. Pack it before it is loaded.")
    return file.getvalue()


class ExactPickler(pickle.Pickler):
    """Mends what plain pickle changes. Its pickles name nothing in this module, so the module can be renamed."""

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is np.ndarray and not obj.dtype.hasobject:
            # Even protocol 5 drops the byte order of strided and datetime arrays.
            order: Any = "F" if np.isfortran(obj) else "C"
            return np.ndarray, (obj.shape, obj.dtype, bytearray(obj.tobytes(order)), 0, None, order)
        if type(obj) in (np.matrix, np.memmap, np.recarray):
            return operator.methodcaller("view", type(obj)), (obj.view(np.ndarray),)
        if type(obj) is np.ma.MaskedArray:
            options = {"fill_value": vars(obj).get("_fill_value"), "hard_mask": obj.hardmask}
            return functools.partial(np.ma.MaskedArray, **options), (obj.data, np.ma.getmask(obj))
        if type(obj) in (np.str_, np.bytes_):  # numpy would drop trailing NULs.
            return type(obj), (obj[:],)
        if is_plain_tensor(obj):
            # torch would store the whole base of a view, and cannot load some dtypes again.
            stored = storable(obj)
            if stored.dtype != obj.dtype:
                return operator.methodcaller("view", obj.dtype), (stored,)
            return torch.tensor, (stored.numpy(),)
        if type(obj) is torch.Tensor and is_plain_tensor(plain := obj.detach()):
            attributes = {**vars(obj), "requires_grad": obj.requires_grad}
            return _after(plain, *(_Call(setattr, plain, name, value) for name, value in attributes.items()))
        if hasattr(type(obj), "getpalette"):
            return _reduce_image(obj)
        return NotImplemented


def _stamp_in(config: Mapping[str, Any], cache: object) -> str:
    """Raises unless this is an envelope that can be read here."""
    stamp = _ANY_STAMP.search(config.get("data_spec") or "")
    if stamp is None:
        raise UnreadableCacheError(f"{cache} was not written through an Envelope. Rebuild the cache.")
    if int(stamp[1]) != FORMAT:
        raise UnreadableCacheError(
            f"{cache} was written with {stamp[0]}, but this code reads format {FORMAT}. Rebuild the cache."
        )
    # Every version reads the row layout. Only the zstd framing that newer ones default to is not portable.
    framed = config.get("compression_level") in ("batch", "sample")
    if framed and importlib.util.find_spec("litdata.streaming.framed_zstd") is None:
        raise UnreadableCacheError(
            f"{cache} was written in zstd frames, which litdata {litdata.__version__} cannot read. "
            "Rebuild the cache with this version, or with compression_level='chunk'."
        )
    return stamp[0]


def _join(writer: Any, config: Mapping[str, Any], cache: object) -> None:
    """Make a new writer go on with a cache, or refuse its first row.

    litdata compares the whole of both configs, with the stamp and the keys that each version adds, and does so only
    after the chunks are in place. This compares what reading depends on, and then hands litdata the cache's config.
    """
    _stamp_in(config, cache)
    writer._compression_level = config.get("compression_level") or "chunk"

    def traits(of: Mapping[str, Any]) -> dict[str, object]:
        return {
            "tensor fields": of["data_format"][1:],
            "row layout": (of["data_format"][0], _ANY_STAMP.sub("", of["data_spec"])),
            "compression": of["compression"],
            "encryption": of.get("encryption"),
        }

    def add_first(index: int, row: Any) -> Any:
        del writer.add_item
        chunk = writer.add_item(index, row)
        theirs = traits(config)
        for name, ours in traits(writer.get_config()).items():
            if ours != theirs[name]:
                if chunk:
                    os.remove(chunk)
                raise ValueError(
                    f"Nothing was appended: {cache} has the {name} {theirs[name]}, and the new rows have {ours}. "
                    "Append with the options, and the dtypes and ranks of tensor fields, that it was written with."
                )
        writer.get_config = lambda: copy.deepcopy(config)
        return chunk

    writer.add_item = add_first


def _join_optimize() -> None:
    """In a worker of `optimize(mode="append")`, join its writer to the cache. Anywhere else, do nothing."""
    worker: Any = multiprocessing.current_process()
    index = getattr(getattr(worker, "data_recipe", None), "existing_index", None)
    if index and getattr(worker, "cache", None) is not None and not hasattr(worker, "has_joined_envelope"):
        _join(worker.cache._writer, index["config"], worker.output_dir.url or worker.output_dir.path)
        worker.has_joined_envelope = True


def _local(path: str | Path | Dir) -> Path:
    name = (path.url or path.path) if isinstance(path, Dir) else os.fspath(path)
    if "://" in name:  # BinaryWriter would make a local folder of that name.
        raise ValueError(f"{name} is not a local folder. To write there, return pack(sample) from litdata's optimize.")
    return Path(name)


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
        self.stamp = STAMP

    def pack(self, sample: Any) -> tuple[Any, ...]:
        """The row to hand to litdata. Raises ValueError if a declared field is not the tensor that it should be."""
        _join_optimize()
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
        (payload,) = row[0].values()
        try:
            sample, slots = pickle.loads(payload)
        except (ImportError, AttributeError) as error:
            raise UnreadableCacheError(
                f"A sample needs code that is missing here ({error}). Install it, or rebuild the cache."
            ) from error
        for (position, dtype), tensor in zip(slots, row[1:]):
            # numpy makes the copy because the stored elements may be unaligned.
            sample[list(sample)[position]] = torch.from_numpy(tensor.numpy().copy()).view(dtype)
        return sample

    def write(self, samples: Iterable[Any], path: str | Path | Dir, **options: Any) -> None:
        """Write a new cache, one sample at a time. `options` go to litdata's BinaryWriter."""
        folder = _local(path)
        if any(folder.glob("*index.json")):
            raise FileExistsError(f"{folder} already holds a cache. Delete it first, or call append.")
        writer = self._writer(folder, options)
        if not self._fill(writer, samples):
            # litdata can neither finish nor open a cache without rows. EnvelopeDataset hides this one.
            writer.add_item(0, self._row(self.stamp + _EMPTY, b"", []))
        writer.done()
        if compression := options.get("compression"):
            for chunk in folder.glob(f"chunk-*.{compression}.bin"):
                # litdata would serve what it unpacked from an earlier cache in this folder.
                chunk.with_name(chunk.name.replace(f".{compression}", "")).unlink(missing_ok=True)
        writer.merge()

    def append(self, samples: Iterable[Any], path: str | Path | Dir, **options: Any) -> None:
        """Add samples to the end of a cache, compressed as it is. If this raises, the cache is as it was."""
        folder = _local(path)
        index = json.loads((folder / "index.json").read_bytes())
        is_empty = _stamp_in(index["config"], folder).endswith(_EMPTY) and len(index["chunks"]) == 1
        names = [*(chunk["filename"] for chunk in index["chunks"]), *os.listdir(folder)]
        numbers = [int(match[1]) for name in names if (match := re.match(r"chunk-\d+-(\d+)", name))]
        options = {"compression": index["config"]["compression"], **options, "chunk_index": max(numbers, default=0) + 1}
        with tempfile.TemporaryDirectory(prefix=".append-", dir=folder) as scratch:
            writer = self._writer(Path(scratch), options)
            if not is_empty:
                _join(writer, index["config"], folder)
            if not self._fill(writer, samples):
                return
            writer.done()
            (new_index,) = Path(scratch).glob("*.index.json")
            added = json.loads(new_index.read_bytes())
            chunks = added["chunks"] if is_empty else index["chunks"] + added["chunks"]
            changes = {"chunks": chunks, "config": added["config"], "updated_at": str(time.time())}
            new_index.write_text(json.dumps({**index, **changes}, sort_keys=True))
            for chunk in added["chunks"]:
                Path(scratch, chunk["filename"]).replace(folder / chunk["filename"])
            new_index.replace(folder / "index.json")
        if is_empty:
            for placeholder in folder.glob(index["chunks"][0]["filename"].partition(".")[0] + ".*"):
                placeholder.unlink()

    @staticmethod
    def _writer(folder: Path, options: dict[str, Any]) -> Any:
        if options.get("chunk_size") is None:
            options = {"chunk_bytes": "64MB", **options}
        return BinaryWriter(str(folder), **options)

    def _fill(self, writer: Any, samples: Iterable[Any]) -> int:
        """How many there were."""
        count = 0
        for count, sample in enumerate(samples, 1):
            writer.add_item(count - 1, self.pack(sample))
        return count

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

    def __init__(
        self,
        input_dir: str | Path | Dir | None = None,
        *arguments: Any,
        path: str | Path | None = None,
        transform: Any = None,
        **options: Any,
    ) -> None:
        """`path` is another name for `input_dir`."""
        if (input_dir is None) == (path is None):
            raise TypeError("EnvelopeDataset takes one folder, as input_dir")
        if "transform" not in inspect.signature(litdata.StreamingDataset.__init__).parameters:
            raise UnreadableCacheError(f"litdata {litdata.__version__} is too old to unpack an envelope. Upgrade it.")
        if options.get("allow_pickle") is False:
            raise ValueError("An envelope holds pickles, so it cannot be read with allow_pickle=False")
        transform = transform or getattr(self, "transform", [])  # litdata also lets a subclass define it.
        steps = transform if isinstance(transform, list) else [transform]
        folder = path if input_dir is None else input_dir
        super().__init__(folder if isinstance(folder, Dir) else str(folder), *arguments, **options)
        self.transform = [Envelope.unpack, *steps]
        index = json.loads(Path(self.input_dir.path, "index.json").read_bytes())
        self.stamp = _stamp_in(index["config"], self.input_dir.url or self.input_dir.path)
        if self.stamp.endswith(_EMPTY):
            placeholder = index["chunks"][0]["filename"]
            for number, name in enumerate(self.subsampled_files):
                if name == placeholder:
                    self.region_of_interest[number] = (0, 0)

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
