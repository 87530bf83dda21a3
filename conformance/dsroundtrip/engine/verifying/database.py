"""DuckDB in little memory, with the rest on disk."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb

from dsroundtrip.core.errors import DsroundtripError

FIRST_MEGABYTES = 160
_SETTINGS: dict[str, Any] = {
    "threads": 2,
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


@contextlib.contextmanager
def spilling_database(folder: Path, megabytes: int = FIRST_MEGABYTES) -> Iterator["Database"]:
    try:
        with duckdb.connect(config={**_SETTINGS, "temp_directory": str(folder)}) as connection:
            yield Database(connection, megabytes)
    except (duckdb.Error, RuntimeError) as error:
        if "interrupted" in str(error).lower():
            raise KeyboardInterrupt from None
        raise DsroundtripError(f"pairing the rows failed: {str(error).splitlines()[0]}") from None


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, megabytes: int) -> None:
        self._connection = connection
        connection.execute("SET enable_progress_bar = false")
        self._limit(megabytes)

    def _limit(self, megabytes: int) -> None:
        self.megabytes = megabytes
        self._connection.execute(f"SET memory_limit = '{megabytes}MB'")

    def execute(self, statement: str) -> duckdb.DuckDBPyConnection:
        """DuckDB cannot spill quite all that a statement needs. One that does not fit is run again with more."""
        while True:
            try:
                return self._connection.execute(statement)
            except duckdb.OutOfMemoryException as error:
                machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
                if 3 * self.megabytes > machine or "max_temp_directory_size" in str(error):
                    raise
                self._limit(self.megabytes * 3 // 2)

    def value(self, query: str) -> Any:
        return self.execute(query).fetchall()[0][0]

    def make(self, table: str, *steps: str) -> None:
        """Each step reads the one before as `previous`. Joins and sorts fit in memory only one at a time."""
        for step in steps:
            self.execute(f"CREATE OR REPLACE TABLE previous AS {step}")
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"ALTER TABLE previous RENAME TO {table}")

    def insert(self, table: str, columns: Mapping[str, Any]) -> None:
        self._connection.register("incoming", columns)
        self.execute(f"INSERT INTO {table} SELECT * FROM incoming")
        self._connection.unregister("incoming")
