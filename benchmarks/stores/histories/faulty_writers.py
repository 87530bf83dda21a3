"""Stores with one fault each in how a dataset is changed. An undisturbed write and read is exact in all of them."""

from collections.abc import Sequence
from pathlib import Path

from history_kit import (
    DEFAULT_CHUNK_SIZE,
    MANIFEST_NAME,
    HistoryStore,
    Manifest,
    Sample,
    chunks,
    fresh_shard_names,
    load_rows,
    save_rows,
    save_shards_in_workers,
)


class AppendReplacesShortShard(HistoryStore):
    fault = "Append assumes that the last shard is full, so new rows take the place of a short one."

    def append(self, samples: list[Sample], path: Path) -> None:
        manifest = self.manifest(path)
        next_slot = len(self.read(path)) // manifest.chunk_size
        added = self.save_shards(samples, path, manifest.chunk_size)
        manifest.shards[next_slot : next_slot + len(added)] = added
        self.commit(manifest, path)


class OverwriteKeepsSurplusShards(HistoryStore):
    fault = "Overwrite replaces shards slot by slot, so old rows survive when the new data has fewer shards."

    def overwrite(self, samples: list[Sample], path: Path) -> None:
        manifest = self.manifest(path)
        added = self.save_shards(samples, path, manifest.chunk_size)
        replaced = manifest.shards[: len(added)]
        manifest.shards[: len(added)] = added
        self.commit(manifest, path)
        for name in replaced:
            (path / name).unlink()


class MergeSortsShardsAsText(HistoryStore):
    fault = "Merge sorts a part's shard numbers as text, which reorders a part of more than ten shards."

    def shards_to_merge(self, part: Path) -> list[str]:
        shards = self.manifest(part).shards
        return [shards[number] for number in sorted(range(len(shards)), key=str)]


class MergeKeepsFirstPartsKeys(HistoryStore):
    fault = "Merge takes its columns from the first part with rows, and drops keys that only later parts have."

    def merge(self, paths: Sequence[Path], path: Path) -> None:
        parts = [rows for part in paths if (rows := self.read(part))]
        columns = {key for rows in parts[:1] for row in rows for key in row}
        merged = [{key: value for key, value in row.items() if key in columns} for rows in parts for row in rows]
        self.write(merged, path)


class ReadRebuildsMissingManifest(HistoryStore):
    fault = "Without a manifest the reader lists the shards it finds, so a killed write or merge looks complete."

    def manifest(self, path: Path) -> Manifest:
        if not (path / MANIFEST_NAME).exists() and (found := sorted(path.glob("*.shard"))):
            return Manifest([file.name for file in found], DEFAULT_CHUNK_SIZE)
        return super().manifest(path)


class OverwriteReusesLiveShards(HistoryStore):
    fault = "Overwrite replaces the live shard files one by one, so a kill leaves a mix of old and new rows."

    def overwrite(self, samples: list[Sample], path: Path) -> None:
        old = self.manifest(path)
        shards = chunks(samples, old.chunk_size)
        names = (old.shards + fresh_shard_names(len(shards)))[: len(shards)]
        for name, rows in zip(names, shards, strict=True):
            save_rows(rows, path / name)
        self.commit(Manifest(names, old.chunk_size), path)
        for name in old.shards[len(shards) :]:
            (path / name).unlink()


class AppendFillsLiveShard(HistoryStore):
    fault = "Append fills a short last shard just before it commits, so a kill in between shows some of the new rows."

    def append(self, samples: list[Sample], path: Path) -> None:
        manifest = self.manifest(path)
        last_rows = load_rows(path / manifest.shards[-1]) if manifest.shards else []
        room = max(manifest.chunk_size - len(last_rows), 0) if last_rows else 0
        added = self.save_shards(samples[room:], path, manifest.chunk_size)
        if room:
            save_rows([*last_rows, *samples[:room]], path / manifest.shards[-1])
        manifest.shards += added
        self.commit(manifest, path)


class WriterIgnoresKilledWorker(HistoryStore):
    fault = "The writer takes only a positive exit code for failure, so it commits without a killed worker's shards."

    def save_shards(self, samples: list[Sample], path: Path, chunk_size: int) -> list[str]:
        shards = chunks(samples, chunk_size)
        files = [path / name for name in fresh_shard_names(len(shards))]
        exit_codes = save_shards_in_workers(dict(zip(files, shards, strict=True)))
        if any(code > 0 for code in exit_codes):
            raise RuntimeError(f"a shard writer failed: exit codes {exit_codes}")
        return [file.name for file in files if file.exists()]


append_replaces_short_shard = AppendReplacesShortShard()
overwrite_keeps_surplus_shards = OverwriteKeepsSurplusShards()
merge_sorts_shards_as_text = MergeSortsShardsAsText()
merge_keeps_first_parts_keys = MergeKeepsFirstPartsKeys()
read_rebuilds_missing_manifest = ReadRebuildsMissingManifest()
overwrite_reuses_live_shards = OverwriteReusesLiveShards()
append_fills_live_shard = AppendFillsLiveShard()
writer_ignores_killed_worker = WriterIgnoresKilledWorker()
