"""Rows' fingerprints and pairs, as `core.pairing.rule` takes them. DuckDB joins them, on disk if need be."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dsroundtrip.core.pairing.aligning import ROWS_AT_ONCE, Fingerprints, Numbers
from dsroundtrip.core.pairing.rule import DATASET, FREE, LOOSE, SOURCE
from dsroundtrip.engine.verifying.database import Database, spilling_database
from dsroundtrip.worker.verifying.actions import (
    SAME,
)
from dsroundtrip.worker.verifying.fingerprints import COLUMNS

FINGERPRINT_BYTES = 8 * len(COLUMNS)
_OTHER = {SOURCE: DATASET, DATASET: SOURCE}


@contextlib.contextmanager
def pairing(folder: Path, fields: int) -> Iterator["Pairing"]:
    with spilling_database(folder / "spill") as database:
        yield Pairing(database, folder, fields)


class Pairing:
    """The tables `source` and `dataset` hold each row's fingerprints, and `pairs` the row numbers of partners."""

    def __init__(self, database: Database, folder: Path, fields: int) -> None:
        self._database, self._folder = database, folder
        self.wholes: Sequence[str] = ("exact", LOOSE)
        self.fields: Sequence[str] = [f"field_{number}" for number in range(fields)]
        self.rows = {SOURCE: 0, DATASET: 0}
        for side in self.rows:
            database.execute(f"CREATE TABLE {side} (n BIGINT, {', '.join(f'{name} BIGINT' for name in COLUMNS)})")
        self.start_again()

    def start_again(self) -> None:
        self._database.execute("CREATE OR REPLACE TABLE pairs (source_n BIGINT, dataset_n BIGINT)")

    def loose_file(self, side: str) -> Path:
        return self._folder / f"{side}.loose"

    def load(self, side: str, blocks: Iterable[bytes]) -> None:
        with self.loose_file(side).open("wb") as loose:
            for block in blocks:
                columns = dict(
                    zip(COLUMNS, np.frombuffer(block, "<i8").reshape(-1, len(COLUMNS)).T.copy(), strict=True)
                )
                first, self.rows[side] = self.rows[side], self.rows[side] + len(block) // FINGERPRINT_BYTES
                self._database.insert(side, {"n": np.arange(first, self.rows[side]), **columns})
                columns["loose"].tofile(loose)

    def add(self, numbers: Numbers, places: Numbers) -> None:
        self._database.insert("pairs", {"source_n": numbers, "dataset_n": places})

    @property
    def paired(self) -> int:
        return int(self._database.value("SELECT count(*) FROM pairs"))

    def _unpaired(self, side: str) -> str:
        return f"(SELECT * FROM {side} ANTI JOIN pairs ON n = {side}_n)"

    def pair_sole(self, column: str, among_all: bool = False) -> None:
        if self.paired == min(self.rows.values()):
            return
        for side in self.rows:
            rows = side if among_all else self._unpaired(side)
            steps = [
                f"SELECT {column} AS fingerprint, n FROM {rows} WHERE {column} != 0",
                "SELECT fingerprint, min(n) AS n FROM previous GROUP BY 1 HAVING count(*) = 1",
            ]
            if among_all:
                steps.append(f"FROM previous ANTI JOIN pairs ON n = {side}_n")
            self._database.make(f"{side}_free", *steps)
        self._join("fingerprint")

    def pair_in_turn(self, column: str) -> None:
        self.pair_sole(column)  # Most rows, without sorting.
        if self.paired == min(self.rows.values()):
            return
        for side, other in ((SOURCE, DATASET), (DATASET, SOURCE)):
            self._database.make(
                f"{side}_free",
                f"SELECT {column} AS fingerprint, n FROM {self._unpaired(side)} WHERE {column} != 0",
                f"FROM previous WHERE fingerprint IN (SELECT {column} FROM {other})",
                "SELECT *, row_number() OVER (PARTITION BY fingerprint ORDER BY n) AS turn FROM previous",
            )
        self._join("fingerprint, turn")

    def pair_in_groups(self, groups: dict[str, Iterator[Numbers]], with_copies: bool) -> None:
        for side, blocks in groups.items():
            self._database.execute("CREATE OR REPLACE TABLE labels (n BIGINT, fingerprint BIGINT)")
            start = 0
            for block in blocks:
                self._database.insert("labels", {"n": np.arange(start, start + len(block)), "fingerprint": block})
                start += len(block)
            free = f"SELECT n FROM {self._unpaired(side)}"
            if side == DATASET and not with_copies:
                free += " WHERE loose = 0 OR loose NOT IN (SELECT loose FROM source)"
            self._database.make(
                f"{side}_free",
                free,
                "FROM labels SEMI JOIN previous USING (n)",
                "SELECT *, row_number() OVER (PARTITION BY fingerprint ORDER BY n) AS turn FROM previous",
            )
        self._join("fingerprint, turn")
        self._database.execute("DROP TABLE labels")

    def _join(self, on: str) -> None:
        self._database.execute(f"INSERT INTO pairs SELECT a.n, b.n FROM source_free a JOIN dataset_free b USING ({on})")
        self._database.execute("DROP TABLE source_free; DROP TABLE dataset_free")

    def has_repeats(self, side: str, column: str) -> bool:
        repeated = f"SELECT {column} FROM {side} WHERE {column} != 0 GROUP BY 1 HAVING count(*) > 1"
        return bool(self._database.value(f"SELECT count(*) FROM ({repeated})"))

    def unreadable(self, side: str) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {side} WHERE loose = 0"))

    def hold_the_same_rows(self) -> bool:
        """Most likely. It decides only how they are paired."""
        return (
            len({(self.rows[side], self._database.value(f"SELECT sum(loose) FROM {side}")) for side in self.rows}) == 1
        )

    def with_a_twin(self, column: str) -> int:
        wanted = f"{column} != 0 AND {column} IN (SELECT {column} FROM {{}})"
        queries = (f"SELECT count(*) FROM {self._unpaired(it)} WHERE {wanted.format(_OTHER[it])}" for it in self.rows)
        return sum(map(self._database.value, queries))

    def _in_blocks(self, query: str, side: str) -> Iterator[tuple[int, dict[str, Any]]]:
        """By its column `n`, which counts in this side: each block after the number at which it starts."""
        self._database.make("result", query, "FROM previous ORDER BY n")
        for start in range(0, self.rows[side], ROWS_AT_ONCE):
            block = f"FROM result WHERE n >= {start} AND n < {start + ROWS_AT_ONCE} ORDER BY n"
            yield start, self._database.execute(block).fetchnumpy()

    def blocks(self, side: str, column: str) -> Iterator[tuple[Numbers, Numbers]]:
        for start, found in self._in_blocks(f"SELECT {side}_n AS n, {_OTHER[side]}_n AS partner FROM pairs", side):
            query = f"SELECT {column} FROM {side} WHERE n >= {start} AND n < {start + ROWS_AT_ONCE} ORDER BY n"
            fingerprints = np.asarray(self._database.execute(query).fetchnumpy()[column], np.int64)
            partners = np.full(len(fingerprints), FREE, np.int64)
            partners[found["n"] - start] = found["partner"]
            yield partners, fingerprints

    def ranks(self) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        query = "SELECT source_n AS n, dataset_n, row_number() OVER (ORDER BY dataset_n) - 1 AS rank FROM pairs"
        for _, block in self._in_blocks(query, SOURCE):
            yield block["n"], block["dataset_n"], block["rank"]

    def keep(self, side: str, blocks: Iterable[Numbers]) -> Fingerprints:
        file = self._folder / f"{side}.kept"
        with file.open("wb") as stream:
            for block in blocks:
                block.tofile(stream)
        return _Kept(file, self.rows[side])

    def write_partners(self, file: Path, unpaired: int) -> None:
        """For each source row: its partner's number, SAME where the two are proven identical, or `unpaired`."""
        self._database.make(
            "halves", "SELECT source_n, dataset_n, exact, exact_rest FROM pairs JOIN source ON n = source_n"
        )
        same = "a.exact != 0 AND a.exact = b.exact AND a.exact_rest = b.exact_rest"
        query = (
            f"SELECT source_n AS n, CASE WHEN {same} THEN {SAME} ELSE dataset_n END AS partner "
            "FROM halves a JOIN dataset b ON b.n = dataset_n"
        )
        with file.open("wb") as stream:
            for start, block in self._in_blocks(query, SOURCE):
                partners = np.full(min(ROWS_AT_ONCE, self.rows[SOURCE] - start), unpaired, "<i8")
                partners[block["n"] - start] = block["partner"]
                partners.tofile(stream)
        self._database.execute("DROP TABLE halves")

    def write_wanted(self, file: Path, partners: Iterable[Numbers]) -> None:
        """For each dataset row: whether it is among these."""
        self._database.execute("CREATE OR REPLACE TABLE wanted (n BIGINT)")
        for block in partners:
            self._database.insert("wanted", {"n": block})
        with file.open("wb") as stream:
            for start, found in self._in_blocks("FROM wanted", DATASET):
                wanted = np.zeros(min(ROWS_AT_ONCE, self.rows[DATASET] - start), bool)
                wanted[found["n"] - start] = True
                wanted.tofile(stream)

    def spare(self, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """The dataset's unpaired rows: `n`, `is_unreadable`, and `is_repeat` if a source row shares a column."""
        if self.paired < self.rows[DATASET]:
            repeats = " OR ".join(f"({name} != 0 AND {name} IN (SELECT {name} FROM source))" for name in columns)
            query = f"SELECT n, loose = 0 AS is_unreadable, {repeats} AS is_repeat FROM {self._unpaired(DATASET)}"
            yield from (block for _, block in self._in_blocks(query, DATASET))


class _Kept:
    def __init__(self, file: Path, rows: int) -> None:
        self._file, self._rows = file, rows

    def __len__(self) -> int:
        return self._rows

    def between(self, start: int, stop: int) -> Numbers:
        return np.fromfile(self._file, np.int64, stop - start, offset=8 * start)
