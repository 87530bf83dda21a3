"""Run by a cell's interpreter: makes seeded litdata folders, uses them as people do, and reads each in two ways.

    python litdata_folders.py FOLDER SEED...

For each seed it leaves FOLDER/SEED/data, its latest rows in rows.pickle, and what it saw in seen.json.
"""

import inspect
import json
import os
import pickle
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import litdata
import numpy as np
import torch
from litdata.streaming.writer import BinaryWriter

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import Unreadable
from dsroundtrip.worker.reading.cursor import Cursor
from dsroundtrip.worker.verifying.inspection import ListShards

READER = "dsroundtrip.adapters.litdata.chunks"
# Beside an id. Rows of one size are the hard ones, since no size in the index tells two versions apart.
VALUES = {
    "numbers": lambda n: {"score": n / 8, "ok": n % 2 == 0},
    "text": lambda n: {"text": "é" * (n % 7) + str(n)},
    "nested": lambda n: {"meta": {"codes": [n, n + 1], "name": str(n)}},
    "bytes": lambda n: {"raw": b"x" + bytes([n % 256]) * (n % 5)},
    "array": lambda n: {"array": np.full((2, 2), n, "int32")},
    "tensor": lambda n: {"tokens": torch.arange(n, n + 1 + n % 3)},
}


def uses_optimize(seed):
    """Few do, since it takes seconds."""
    return seed % 31 == 1


class Dataset:
    def __init__(self, seed, folder):
        self.rng = rng = random.Random(seed)
        self.folder, self.story, self.version = folder, [], 0
        habit = HABITS[seed % len(HABITS)]
        # Chance alone seldom gives all that a stale read needs: rows of one size, in chunks that are unpacked to disk.
        goes_stale = Dataset.copy_corrected_over in habit
        self.values = "array" if goes_stale else rng.choice(list(VALUES))
        self.choose_options(goes_stale)
        self.count, self.writers = rng.randint(5, 14), rng.choice([1, 1, 2, 3])
        if uses_optimize(seed):
            self.optimize_and_append()
        else:
            self.write(folder, is_merged=goes_stale or rng.random() < 0.8)
        for use in habit:
            self.story.append(use.__name__)
            use(self)

    def choose_options(self, goes_stale=False):
        rng = self.rng
        self.options = rng.choice([{"chunk_size": 3}, {"chunk_size": 5}, {"chunk_size": 100}, {"chunk_bytes": 300}])
        if compression := ("zstd" if goes_stale else rng.choice([None, "zstd", "zstd", "zstd:9"])):
            self.options["compression"] = compression
            level = "chunk" if goes_stale else rng.choice(["chunk", "chunk", "batch", "sample"])
            if "compression_level" in inspect.signature(BinaryWriter).parameters:
                self.options["compression_level"] = level

    def new_rows(self):
        self.version += 1
        self.rows = [{"id": n, **VALUES[self.values](n + 105 * self.version)} for n in range(self.count)]

    def write(self, folder, is_merged=True):
        self.new_rows()
        self.story.append(f"{self.writers} writers of {self.values}, {self.options}, merged: {is_merged}")
        writers = [BinaryWriter(str(folder), **self.options) for _ in range(self.writers)]
        os.environ["DATA_OPTIMIZER_NUM_WORKERS"] = str(self.writers)
        for rank, share in enumerate(np.array_split(range(self.count), self.writers)):
            os.environ["DATA_OPTIMIZER_GLOBAL_RANK"] = str(rank)
            for index, number in enumerate(share):
                writers[rank].add_item(index, self.rows[number])
            writers[rank].done()
        del os.environ["DATA_OPTIMIZER_GLOBAL_RANK"], os.environ["DATA_OPTIMIZER_NUM_WORKERS"]
        if is_merged:
            writers[0].merge(self.writers)

    def optimize_and_append(self):
        self.new_rows()
        self.story.append(f"optimize and append {self.values}, {self.options}")
        options = {"keep_data_ordered": True, "start_method": "fork", **self.options}
        variables = dict(os.environ)
        for mode, numbers, workers in ((None, range(3), 1), ("append", range(3, self.count), 2)):
            inputs, folder = list(numbers), str(self.folder)
            litdata.optimize(lambda n: self.rows[n], inputs, folder, mode=mode, num_workers=workers, **options)
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]

    def a_chunk(self):
        return self.rng.choice(sorted(self.folder.glob("chunk-*.bin")))

    def an_index(self):
        return self.rng.choice(sorted(self.folder.glob("*index.json")))

    def read_once(self, folder=None):
        streamed(folder or self.folder)

    def copy_new_over(self, is_read=False):
        self.count += self.rng.choice([0, 0, -2, 3])
        self.copy_corrected_over(is_read)

    def copy_corrected_over(self, is_read=False):
        """As many rows as before."""
        new = self.folder.with_name(f"version-{self.version}")
        self.write(new)
        if is_read:
            self.read_once(new)
        shutil.copytree(new, self.folder, dirs_exist_ok=True)

    def copy_used_over(self):
        self.copy_new_over(is_read=True)

    def copy_other_options_over(self):
        self.choose_options()
        self.copy_new_over()

    def delete_a_chunk(self):
        self.a_chunk().unlink()

    def delete_an_index(self):
        self.an_index().unlink()

    def cut_a_chunk(self):
        chunk = self.a_chunk()
        os.truncate(chunk, self.rng.randrange(chunk.stat().st_size))

    def list_a_chunk_twice(self):
        file = self.an_index()
        index = json.loads(file.read_text())
        index["chunks"].append(self.rng.choice(index["chunks"]))
        file.write_text(json.dumps(index))

    def link_to_a_store(self):
        """As a Hub cache, DVC and git-annex keep their files."""
        file = self.rng.choice([self.a_chunk(), self.an_index()])
        file.symlink_to(file.rename(self.folder.with_name("blob")))


HABITS = [
    (),
    (Dataset.read_once,),
    (Dataset.copy_new_over,),
    (Dataset.copy_used_over,),
    (Dataset.read_once, Dataset.copy_new_over),
    (Dataset.read_once, Dataset.copy_corrected_over),
    (Dataset.read_once, Dataset.copy_new_over, Dataset.read_once),
    (Dataset.read_once, Dataset.copy_other_options_over),
    (Dataset.delete_a_chunk,),
    (Dataset.read_once, Dataset.delete_a_chunk),
    (Dataset.cut_a_chunk,),
    (Dataset.read_once, Dataset.cut_a_chunk),
    (Dataset.delete_an_index,),
    (Dataset.list_a_chunk_twice,),
    (Dataset.link_to_a_store,),
]


def shown(value):
    if isinstance(value, dict):
        return {key: shown(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shown(item) for item in value]
    if isinstance(value, np.generic):  # Early releases return every number as numpy's.
        return repr(value.item())
    if isinstance(value, (np.ndarray, torch.Tensor)):
        return f"{value.dtype} {value.tolist()}"
    return repr(bytes(value) if isinstance(value, memoryview) else value)


def streamed(folder):
    """What a training loop gets, and the error that ends it."""
    rows = []
    try:
        for row in litdata.StreamingDataset(str(folder)):
            rows.append(shown(row))
    except Exception as error:
        return {"rows": rows, "error": repr(error)}
    return {"rows": rows, "error": None}


def read_by_us(folder):
    """The rows before the first that cannot be read."""
    try:
        shards = ListShards(0, READER, str(folder), {}).inspect(lambda *_: None)
    except SetupError as error:
        return {"rows": [], "error": str(error), "flaws": [], "doubts": []}
    remarks = {name: [one for shard in shards for one in getattr(shard, name)] for name in ("flaws", "doubts")}
    rows, error = [], next((shard.broken.message for shard in shards if shard.broken), None)
    for _, row in (cursor := Cursor(shards)).numbered():
        if isinstance(row, Unreadable):
            error = row.message
            break
        rows.append(shown(row))
        if len(rows) == shards[0].rows:  # verify goes back to rows that differ.
            rows[-1] = shown(cursor.batch_at(len(rows) - 1).rows()[0])
    return {"rows": rows, "error": error, **remarks}


def state_of(folder):
    stats = {path.name: path.lstat() for path in (folder, *folder.iterdir())}
    return {name: (stat.st_ctime_ns, stat.st_size) for name, stat in stats.items()}


def observe(dataset):
    folder = dataset.folder
    seen = {"story": dataset.story, "written": shown(dataset.rows)}
    seen["litdata"] = streamed(shutil.copytree(folder, folder.with_name("copy"), symlinks=True))
    before = state_of(folder)
    seen |= {"ours": read_by_us(folder), "is_untouched": state_of(folder) == before}
    folder.with_name("rows.pickle").write_bytes(pickle.dumps(dataset.rows))
    folder.with_name("seen.json").write_text(json.dumps(seen))


def main(root, seeds):
    datasets = []
    for seed in sorted(seeds, key=uses_optimize, reverse=True):  # optimize forks, so it goes before any thread.
        (folder := root / str(seed) / "data").mkdir(parents=True)
        datasets.append(Dataset(seed, folder))
    with ThreadPoolExecutor(16) as threads:  # litdata mostly sleeps, above all when a file is missing.
        list(threads.map(observe, datasets))


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]])
