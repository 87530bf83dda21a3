"""Makes of stored Arrow data the rows that a `Dataset` with given features and format hands out."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import datasets
import pyarrow as pa
from datasets.table import table_cast

from dsroundtrip.adapters.pyarrow.batches import ArrowBatch
from dsroundtrip.adapters.pyarrow.exact_values import to_rows
from dsroundtrip.adapters.pyarrow.int96 import BOTH_READS
from dsroundtrip.adapters.pyarrow.joined import ArrowFiles
from dsroundtrip.worker.reading.batches import Batch, ReadOptions, Shard
from dsroundtrip.worker.reading.media import ImageBatch

# datasets returns these just as Arrow holds them.
_PLAIN_FEATURES = {"Value", "List", "LargeList", "Sequence", "ClassLabel"}
# These hold a file, and decoding it takes a further package. With each, the setting that says whether it is installed.
_DECODERS = {
    "Audio": "TORCHCODEC_AVAILABLE",
    "Video": "TORCHCODEC_AVAILABLE",
    "Pdf": "PDFPLUMBER_AVAILABLE",
    "Nifti": "NIBABEL_AVAILABLE",
    "Mesh": "TRIMESH_AVAILABLE",
}
# In these formats, a row is a table of one row.
_ROW_OF_TABLE = {
    "arrow": lambda table: to_rows(table.combine_chunks().to_batches()[0])[0],
    "pandas": lambda frame: frame.to_dict("records")[0],
    "polars": lambda frame: frame.to_dicts()[0],
}


@dataclass
class Decoder:
    features: Any
    # What `with_format` takes. Empty for plain Python rows with all their columns.
    format: dict[str, Any] = field(default_factory=dict)

    @functools.cached_property
    def schema(self) -> Any:
        return self.features.arrow_schema

    @functools.cached_property
    def _decoded_columns(self) -> list[str]:
        kinds = {
            name: re.findall(r'"_type": "(\w+)"', json.dumps(one)) for name, one in self.features.to_dict().items()
        }
        return [name for name, own in kinds.items() if not _PLAIN_FEATURES.issuperset(own)]

    def for_options(self, options: ReadOptions) -> Decoder:
        if "keeps_media" not in options:
            return self._without_absent_decoders
        return self._keeping_media if options["keeps_media"] else self

    @functools.cached_property
    def _keeping_media(self) -> Decoder:
        return self._keeping(_DECODERS)

    @functools.cached_property
    def _without_absent_decoders(self) -> Decoder:
        return self._keeping([kind for kind, flag in _DECODERS.items() if not getattr(datasets.config, flag, True)])

    @functools.cached_property
    def keeping_images(self) -> Decoder:
        """A format makes arrays of images, so that their files no longer stand for them."""
        return self if self.format else self._keeping(["Image"])

    def _keeping(self, kinds: Collection[str]) -> Decoder:
        """One that gives these features as the bytes and the name of their file, unless they convert to a mode."""

        def undecoded(feature: dict[str, Any]) -> dict[str, Any]:
            is_kept = str(feature.get("_type")) in kinds and not feature.get("mode")
            return {**feature, "decode": False} if is_kept else feature

        own = json.dumps(self.features.to_dict())
        features = json.loads(own, object_hook=undecoded)
        return self if features == json.loads(own) else Decoder(datasets.Features.from_dict(features), self.format)

    def batches(self, reader: ArrowFiles, shard: Shard) -> Iterator[Batch]:
        """`reader` is pyarrow's for the shard's file."""
        is_as_stored = not (self.format or self._decoded_columns) and self.schema.equals(reader.stored_schema(shard))
        for batch in reader.batches(shard):
            yield batch if is_as_stored else _DecodedBatch(batch.items, self)

    def __call__(self, batch: Any) -> list[Any]:
        table = self._cast(pa.Table.from_batches([batch]))
        if self.format:
            dataset = self._dataset(table).with_format(**self.format)
            rows = [dataset[number] for number in range(len(dataset))]
            return list(map(_ROW_OF_TABLE[self.format["type"]], rows)) if self.format["type"] in _ROW_OF_TABLE else rows
        # datasets would drop nanoseconds from the other columns, and raise on a year that Python cannot hold.
        plain = table.drop(self._decoded_columns).combine_chunks()
        rows = to_rows(plain.to_batches()[0]) if plain.num_columns else [{} for _ in range(len(batch))]
        if not self._decoded_columns:
            return rows
        decoded, names = self._dataset(table.select(self._decoded_columns))[:], table.column_names
        return [
            {name: decoded[name][number] if name in decoded else row[name] for name in names}
            for number, row in enumerate(rows)
        ]

    def _cast(self, table: Any) -> Any:
        """INT96 timestamps that would wrap around stay as they are, since only the two reads give their value."""
        if table.schema.equals(self.schema):
            return table
        int96 = [one.name for one in table.schema if pa.types.is_struct(one.type) and _names(one.type) == BOTH_READS]
        cast = table_cast(table.drop(int96), self.schema)
        for name in int96:
            cast = cast.set_column(cast.column_names.index(name), name, table[name])
        return cast

    def _dataset(self, table: Any) -> Any:
        features = datasets.Features({name: self.features[name] for name in table.column_names})
        info = datasets.DatasetInfo(features=features)
        return datasets.Dataset(table.replace_schema_metadata(), info=info, fingerprint="unused")


def _names(struct: Any) -> list[str]:
    return [one.name for one in struct]


class _DecodedBatch(ImageBatch):
    def stored(self) -> Batch:
        assert isinstance(self.decode, Decoder)
        return _DecodedBatch(self.items, self.decode.keeping_images)

    def doubtful(self, other: Batch) -> list[range]:
        """The same bytes under the same features are the same rows, which spares decoding images and sound."""
        if isinstance(other, _DecodedBatch) and other.decode == self.decode:
            return ArrowBatch(self.items).doubtful(ArrowBatch(other.items))
        return super().doubtful(other)
