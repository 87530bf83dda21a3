"""Reads a folder of images, sounds, videos or PDFs, as `load_dataset("imagefolder")` and its kin give it.

datasets' own builders cannot open a folder of sounds without a decoder, and do not say which file a row came from.
They also leave out a caption in a text file beside its image, which is read here.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import datasets

from dsroundtrip.adapters.datasets.folder_metadata import features_of, place_of, table_of, with_files
from dsroundtrip.adapters.pyarrow.exact_values import to_rows
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import BadText, Batch, MediaUse, Part, Reader, ReadOptions, Shard

# Up to so many rows, each is a shard, so that a report names its very file. Beyond, it names the file's folder.
_MOST_SINGLE_ROWS = 10_000
_SHARD_ROWS = 256
_MOST_NAMED = 3


def shards(path: str, options: ReadOptions) -> list[Shard]:
    own = options.copy()
    media_files, metadata = own.pop("files"), own.get("metadata", ())
    if metadata:
        places = {location: list(_named_files(location, own["feature"])) for location in metadata}
        step = _step(sum(map(len, places.values())))
        found = [shard for location in metadata for shard in _of_metadata(location, places[location], own, step)]
        doubts, notes = _unnamed(media_files, {one for rows in places.values() for row in rows for one in row})
    else:
        found, doubts, notes = list(_of_files(media_files, own)), [], []
    first, *others = found or [Shard(__name__, path, rows=0, options=own)]
    media: dict[str, MediaUse] = {
        name: "image" if kind.media == "image" else "checked file" for name, kind in types(first).items() if kind.media
    }
    return [replace(shard, media=media) for shard in (replace(first, doubts=doubts, notes=notes), *others)]


def _step(rows: int) -> int:
    return 1 if rows <= _MOST_SINGLE_ROWS else _SHARD_ROWS


def _of_files(media_files: Sequence[str], options: ReadOptions) -> Iterator[Shard]:
    step = _step(len(media_files))
    for folder, alike in itertools.groupby(media_files, os.path.dirname):
        while run := list(itertools.islice(alike, step)):
            yield Shard(__name__, folder if step > 1 else run[0], rows=len(run), options={**options, "files": run})


def _of_metadata(location: str, places: Sequence[Sequence[str]], options: ReadOptions, step: int) -> Iterator[Shard]:
    for start in range(0, len(places), step):
        stop, named = min(start + step, len(places)), places[start]
        file = named[0] if step == 1 and len(named) == 1 else location
        yield Shard(__name__, file, Part(start, stop), stop - start, options=options, folder=location)


def _named_files(location: str, feature: str) -> Iterator[list[str]]:
    """For each row."""
    named: list[str] = []

    def note(name: str) -> str:
        with contextlib.suppress(BadText):  # Reading its row will say so.
            named.append(place_of(location, name))
        return name

    for batch in table_of(location).to_batches(_SHARD_ROWS):
        for row in to_rows(batch):
            with_files(row, feature, note)
            yield named.copy()
            named.clear()


def _unnamed(media_files: Sequence[str], named: set[str]) -> tuple[list[str], list[str]]:
    """Doubts and notes. In a folder of their own, such files may well be masks or a card's pictures."""
    folders = set(map(os.path.dirname, named))
    unnamed = [file for file in media_files if file not in named]
    if not unnamed:
        return [], []
    among = [file for file in unnamed if os.path.dirname(file) in folders]
    shown = among or unnamed
    more = f" and {len(shown) - _MOST_NAMED:,} more" if len(shown) > _MOST_NAMED else ""
    text = f"No row of the metadata names {', '.join(shown[:_MOST_NAMED])}{more}, which load_dataset so leaves out"
    return ([text], []) if among else ([], [f"{text}."])


def batches(shard: Shard) -> Iterator[Batch]:
    """A row at a time, since a file may be large. The cursor puts each file's content for its path."""
    options, feature = shard.options, shard.options["feature"]
    if "metadata" in options:
        place = functools.partial(place_of, shard.folder)
        for batch in table_of(shard.folder)[shard.part.start : shard.part.stop].to_batches():
            for row in to_rows(batch):
                yield Batch([row], lambda rows: [with_files(one, feature, place) for one in rows])
        return
    for file in options["files"]:
        yield Batch([file], lambda own: [_row(one, options) for one in own])


def _row(file: str, options: ReadOptions) -> dict[str, str | int | None]:
    row: dict[str, str | int | None] = {options["feature"].lower(): file}
    if names := options.get("label_names"):
        label = os.path.basename(os.path.dirname(file))
        row["label"] = None if options.get("lacks_labels") else names.index(label)
    for extension in options.get("companions", ()):
        row[extension] = _text(f"{os.path.splitext(file)[0]}.{extension}")
    return row


def _text(location: str) -> str | None:
    if not files.exists(location):
        return None
    with files.open_binary(location) as file:
        return file.read().decode(errors="surrogateescape")


def stored_schema(shard: Shard) -> Any:
    return _schema(*_described(shard.options))


def types(shard: Shard) -> FieldTypes:
    return _types(*_described(shard.options))


def _described(options: ReadOptions) -> tuple[str, str | None, tuple[str, ...], tuple[str, ...]]:
    metadata = next(iter(options.get("metadata", ())), None)
    return options["feature"], metadata, tuple(options.get("label_names", ())), tuple(options.get("companions", ()))


@functools.lru_cache(maxsize=2)
def _schema(feature: str, metadata: str | None, labels: tuple[str, ...], companions: tuple[str, ...]) -> Any:
    if metadata:
        return features_of(metadata, feature).arrow_schema
    features = datasets.Features.from_dict({feature.lower(): {"_type": feature}})
    if labels:
        features["label"] = datasets.ClassLabel(names=list(labels))
    features.update({extension: datasets.Value("string") for extension in companions})
    return features.arrow_schema


@functools.lru_cache(maxsize=2)
def _types(feature: str, metadata: str | None, labels: tuple[str, ...], companions: tuple[str, ...]) -> FieldTypes:
    return field_types(_schema(feature, metadata, labels, companions))


READER = Reader(shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, types=types)
