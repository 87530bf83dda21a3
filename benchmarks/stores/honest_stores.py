"""Stores that return exactly what was written. Any finding against one of them is a false alarm."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from store_kit import Store, dumps, loads


class OnePickle(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        (path / "data.pkl").write_bytes(dumps(list(samples)))

    def read(self, path: Path) -> Iterable[Any]:
        return list(loads((path / "data.pkl").read_bytes()))


class PicklePerRow(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        for index, sample in enumerate(samples):
            (path / f"{index:012}.pkl").write_bytes(dumps(sample))

    def read(self, path: Path) -> Iterable[Any]:
        return [loads(file.read_bytes()) for file in sorted(path.glob("*.pkl"))]


class ShardedZlib(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        rows = list(samples)
        for start in range(0, len(rows), 50):
            (path / f"{start:012}.z").write_bytes(zlib.compress(dumps(rows[start : start + 50]), 1))

    def read(self, path: Path) -> Iterable[Any]:
        return [row for file in sorted(path.glob("*.z")) for row in loads(zlib.decompress(file.read_bytes()))]


class SqliteBlobs(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        with closing(sqlite3.connect(path / "data.db")) as db, db:
            db.execute("PRAGMA synchronous = OFF")  # throwaway data needs no fsync
            db.execute("CREATE TABLE samples (position INTEGER PRIMARY KEY, body BLOB)")
            db.executemany("INSERT INTO samples VALUES (?, ?)", enumerate(map(dumps, samples)))

    def read(self, path: Path) -> Iterable[Any]:
        with closing(sqlite3.connect(path / "data.db")) as db:
            return [loads(body) for (body,) in db.execute("SELECT body FROM samples ORDER BY position")]


class LazyGenerator(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        with (path / "records").open("wb") as file:
            for blob in map(dumps, samples):
                file.write(len(blob).to_bytes(8, "little") + blob)

    def read(self, path: Path) -> Iterator[Any]:
        with (path / "records").open("rb") as file:
            while header := file.read(8):
                yield loads(file.read(int.from_bytes(header, "little")))


class _Dataset:
    """A map-style dataset that goes to the file and unpickles on each access."""

    def __init__(self, path: Path) -> None:
        self._records = path / "records"
        self._offsets: list[int] = loads((path / "offsets").read_bytes())

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[index]  # resolves negative indices and raises IndexError
        with self._records.open("rb") as file:
            file.seek(self._offsets[index])
            return loads(file.read(self._offsets[index + 1] - self._offsets[index]))

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


class LazyIndexable(Store):
    def write(self, samples: Iterable[Any], path: Path) -> None:
        blobs = [dumps(sample) for sample in samples]
        (path / "records").write_bytes(b"".join(blobs))
        (path / "offsets").write_bytes(dumps([0, *accumulate(map(len, blobs))]))

    def read(self, path: Path) -> _Dataset:
        return _Dataset(path)


one_pickle = OnePickle()
pickle_per_row = PicklePerRow()
sharded_zlib = ShardedZlib()
sqlite_blobs = SqliteBlobs()
lazy_generator = LazyGenerator()
lazy_indexable = LazyIndexable()
