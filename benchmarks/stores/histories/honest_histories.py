"""Stores that keep every promise by different designs, so any finding against them is a false alarm."""

from collections.abc import Sequence
from pathlib import Path

from history_kit import (
    EpochLoader,
    HistoryStore,
    ResumableLoader,
    RowNumbers,
    Sample,
    chunks,
    contiguous_share,
    fresh_shard_names,
    load_rows,
    round_robin,
    save_rows,
    save_shards_in_workers,
)

ROWS_NAME = "rows.pickle"


class SingleFileStore:
    """One file, replaced atomically. Its loader knows nothing of ranks or workers."""

    def write(self, samples: list[Sample], path: Path) -> None:
        save_rows(samples, path / ROWS_NAME)

    def read(self, path: Path) -> list[Sample]:
        return load_rows(path / ROWS_NAME)

    def append(self, samples: list[Sample], path: Path) -> None:
        self.write([*self.read(path), *samples], path)

    def overwrite(self, samples: list[Sample], path: Path) -> None:
        self.write(samples, path)

    def merge(self, paths: Sequence[Path], path: Path) -> None:
        self.write([row for part in paths for row in self.read(part)], path)

    def loader(self, path: Path, batch_size: int = 1, shuffle: bool = False, seed: int = 0) -> ResumableLoader:
        return ResumableLoader(self.read(path), batch_size, shuffle, seed)


class ContiguousRankLoader(ResumableLoader):
    def rank_share(self, order: RowNumbers) -> RowNumbers:
        return contiguous_share(order, self.rank, self.world_size)


class WorkerProcessStore(HistoryStore):
    """Real processes write the shards. Each rank loads one contiguous block of the epoch."""

    loader_class = ContiguousRankLoader

    def save_shards(self, samples: list[Sample], path: Path, chunk_size: int) -> list[str]:
        shards = chunks(samples, chunk_size)
        files = [path / name for name in fresh_shard_names(len(shards))]
        exit_codes = save_shards_in_workers(dict(zip(files, shards, strict=True)))
        if any(exit_codes):
            raise RuntimeError(f"a shard writer failed: exit codes {exit_codes}")
        return [file.name for file in files]


class PerWorkerBatchLoader(EpochLoader):
    """Each worker batches its own rows, so short batches can come in the middle of an epoch."""

    def remaining_batches(self) -> list[RowNumbers]:
        workers = max(self.workers, 1)
        order = self.epoch_order()
        if self.drop_last:
            order = order[: len(order) - len(order) % (self.batch_size * self.world_size * workers)]
        share = self.rank_share(order)
        return round_robin(chunks(share[worker::workers], self.batch_size) for worker in range(workers))


class DeleteFirstStore(HistoryStore):
    """Overwrite deletes first, so a kill leaves a dataset that raises when read. Its loader has no state."""

    loader_class = PerWorkerBatchLoader

    def overwrite(self, samples: list[Sample], path: Path) -> None:
        old = self.manifest(path)
        for name in old.shards:
            # An earlier overwrite may have been killed after it deleted this shard.
            (path / name).unlink(missing_ok=True)
        self.write(samples, path, old.chunk_size)


sharded_store = HistoryStore()
single_file_store = SingleFileStore()
worker_process_store = WorkerProcessStore()
delete_first_store = DeleteFirstStore()
