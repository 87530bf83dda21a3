"""A script for a cell: `used_datasets.py FOLDER SEED COUNT`.

It has datasets and pyarrow write folders with varied options, uses them as people do, and then opens each in its
library's public way. `corpus.json` says what happened, and each case's `served.py` gives the rows that came.
"""

import gzip
import io
import json
import pickle
import random
import shutil
import sys
from pathlib import Path

import datasets
import huggingface_hub
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from datasets.info import DatasetInfosDict
from datasets.utils.metadata import MetadataConfigs
from PIL import Image

SERVED = "import pathlib, pickle\nsamples = pickle.loads(pathlib.Path(__file__).with_suffix('.pickle').read_bytes())\n"
SPLITS = [["train"], ["train", "test"], ["train", "validation", "test"]]


def _image(number):
    file = io.BytesIO()
    Image.new("RGB", (3, 2), (number % 256, 0, 9)).save(file, "PNG")
    return {"bytes": file.getvalue(), "path": None}


# Each has its feature, and its value in a row.
PLAIN_COLUMNS = {
    "text": (datasets.Value("string"), lambda n: f"row {n}" if n % 5 else None),
    "score": (datasets.Value("float32"), lambda n: n / 4),
    "codes": (datasets.Sequence(datasets.Value("int32")), lambda n: list(range(n % 4))),
    "label": (datasets.ClassLabel(names=["cat", "dog"]), lambda n: n % 2),
    "meta": ({"a": datasets.Value("int64"), "b": datasets.Value("string")}, lambda n: {"a": n, "b": "x"}),
}
COLUMNS = {
    **PLAIN_COLUMNS,
    "grid": (datasets.Array2D((2, 2), "int32"), lambda n: [[n, 1], [2, 3]]),
    "image": (datasets.Image(), _image),
}
if hasattr(datasets, "Json"):
    COLUMNS["call"] = (datasets.Json(), lambda n: {"name": "f", "arguments": [n] if n % 2 else {"at": n}})
    COLUMNS["turns"] = (datasets.List(datasets.Json()), lambda n: [{"role": "user"}, {"tool": n}])


class Case:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.folder, self.path = folder, folder / "data"
        self.story, self.split, self.rows_made = [], None, 0
        # Something was done after which the folder is not what its writer left.
        self.is_harmed = False

    def pick(self, what, choices):
        self.story.append(f"{what}: {(choice := self.random.choice(choices))}")
        return choice

    def columns(self, choices=COLUMNS):
        return self.pick("columns", [self.random.sample(list(choices), 2)])

    def dataset(self, columns):
        numbers = range(self.rows_made, self.rows_made + self.random.randint(24, 30))
        self.rows_made = numbers.stop
        features = datasets.Features({"id": datasets.Value("int64"), **{name: COLUMNS[name][0] for name in columns}})
        rows = [{"id": n, **{name: COLUMNS[name][1](n) for name in columns}} for n in numbers]
        return datasets.Dataset.from_list(rows, features=features)

    def splits(self, columns):
        names = self.pick("splits", SPLITS)
        self.split = self.pick("split", names)
        return {name: self.dataset(columns) for name in names}

    def delete_one(self, files):
        self.is_harmed = True
        self.random.choice(sorted(files)).unlink()


def saved(case, use):
    columns = case.columns()
    splits = case.splits(columns)
    shown = case.pick("format", [{}, {}, {"columns": ["id"]}, {"type": "numpy"}, {"type": "arrow", "columns": ["id"]}])
    splits = {name: dataset.with_format(**shown) for name, dataset in splits.items()}
    shards = case.pick("shards", [2, 3, 12])
    writers = case.pick("writers", [None, None, 2])
    datasets.DatasetDict(splits).save_to_disk(case.path, num_shards=dict.fromkeys(splits, shards), num_proc=writers)
    folder = case.path / case.split
    state = json.loads((folder / "state.json").read_text())
    if use == "mapped once":
        datasets.load_from_disk(folder).with_format().map(lambda number: {"next": number + 1}, input_columns="id")
    elif use == "copied over":
        case.dataset(case.columns()).save_to_disk(case.folder / "new", num_shards=case.pick("new shards", [1, shards]))
        shutil.copytree(case.folder / "new", folder, dirs_exist_ok=True)
    elif use == "half copied over":
        case.is_harmed = True
        case.dataset(case.columns()).save_to_disk(case.folder / "new", num_shards=shards)
        shutil.copy(case.random.choice(sorted((case.folder / "new").iterdir())), folder)
    elif use == "partly deleted":
        case.delete_one(folder.iterdir())
    elif use == "state edited":
        case.is_harmed = True
        edits = [{"_data_files": state["_data_files"][1:]}, {"_format_columns": ["gone"]}, {"_format_type": "new"}]
        (folder / "state.json").write_text(json.dumps(state | case.random.choice(edits)))
    dataset = datasets.load_from_disk(case.path)[case.split]
    rows = [dataset[number] for number in range(len(dataset))]
    return [row.to_pylist()[0] if isinstance(row, pa.Table) else row for row in rows]


def _write_shards(case, dataset, pattern, split, count):
    codec = case.random.choice(["snappy", "zstd", "gzip", "none"])
    for number in range(count):
        file = case.path / pattern.format(split=split, number=number, count=count)
        file.parent.mkdir(parents=True, exist_ok=True)
        shard = dataset.shard(count, number, contiguous=True)
        if file.suffix == ".parquet":
            pq.write_table(shard.with_format("arrow")[:], file, compression=codec, row_group_size=5)
        else:
            text = "".join(json.dumps(row) + "\n" for row in shard).encode()
            file.write_bytes(gzip.compress(text) if file.suffix == ".gz" else text)


def _counts(splits):
    counts = datasets.SplitDict()
    for name, dataset in splits.items():
        counts.add(datasets.SplitInfo(name, num_bytes=1, num_examples=len(dataset)))
    return counts


def _write_card(case, splits, pattern, contents):
    card = huggingface_hub.DatasetCardData()
    if "files" in contents:
        paths = {name: pattern.format(split=name, number=0, count=0).split("0")[0] + "*" for name in splits}
        files = [{"split": name, "path": path} for name, path in paths.items()]
        MetadataConfigs({"default": {"data_files": files}}).to_dataset_card_data(card)
    if "info" in contents:
        counts = _counts(splits)
        features = splits[case.split].features.copy()
        if "wider" in contents:
            features["id"] = datasets.Value("float64")
        DatasetInfosDict({"default": datasets.DatasetInfo(features=features, splits=counts)}).to_dataset_card_data(card)
    (case.path / "README.md").write_text(f"---\n{card}\n---\n")


def _into_hub_cache(case):
    """As a download leaves it, beside an older revision."""
    cache = case.folder / "hub" / "datasets--team--set"
    new, old = "b" * 40, "a" * 40
    (cache / "blobs").mkdir(parents=True)
    for number, file in enumerate(sorted(filter(Path.is_file, case.path.rglob("*")))):
        shutil.copy(file, cache / "blobs" / str(number))
        for revision in (new, old) if number % 2 else (new,):
            link = cache / "snapshots" / revision / file.relative_to(case.path)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(cache / "blobs" / str(number))
    (cache / "refs").mkdir()
    (cache / "refs" / "main").write_text(new)
    case.path = cache
    options = {"repo_type": "dataset", "cache_dir": cache.parent, "local_files_only": True}
    return huggingface_hub.snapshot_download("team/set", **options)


def hub(case, use):
    suffix = case.pick("suffix", [".parquet"] * 4 + [".jsonl", ".jsonl.gz"])
    columns = case.columns(COLUMNS if suffix == ".parquet" else PLAIN_COLUMNS)
    splits = case.splits(columns)
    names = ["data/{split}-{number:05}-of-{count:05}", "{split}/part-{number}", "my_{split}_{number}"]
    pattern, shards = case.pick("names", names) + suffix, case.pick("shards", [2, 3, 12])
    for name, dataset in splits.items():
        _write_shards(case, dataset, pattern, name, shards)
    own = [case.path / pattern.format(split=case.split, number=number, count=shards) for number in range(shards)]
    if contents := case.pick("card", ["", "files", "info", "files, info", "files, info", "files, wider info"]):
        _write_card(case, splits, pattern, contents)
    if use == "copied over":
        case.is_harmed = True
        _write_shards(case, case.dataset(columns), pattern, case.split, case.pick("new shards", [1, 4]))
    elif use == "partly deleted":
        case.delete_one(own)
    elif use == "added to":
        case.is_harmed = True
        shutil.copy(own[0], own[0].with_name(case.pick("copy", ["_", ".", "old-"]) + own[0].name))
    folder = _into_hub_cache(case) if use == "downloaded twice" else str(case.path)
    return list(datasets.load_dataset(folder, split=case.split, cache_dir=case.folder / "cache"))


def _config(case, name, splits):
    """Writes its files, and returns its entry in the card. The first layout is that of `push_to_hub`."""
    layout = case.pick(f"layout of {name}", ["pushed", "pushed", "data_dir", "data_dir and files", "lists", "globs"])
    folder = "data" if name == "default" else name
    stem = "{split}-{number:05}-of-{count:05}" if layout == "pushed" else "{split}/part-{number}"
    for split, dataset in splits.items():
        _write_shards(case, dataset, f"{folder}/{stem}.parquet", split, 3)
    if layout == "data_dir":
        return {"data_dir": folder}
    paths = {
        "pushed": lambda split: f"{folder}/{split}-*",
        "data_dir and files": lambda split: f"**/{split}/*.parquet",
        "lists": lambda split: [f"{folder}/{split}/part-{number}.parquet" for number in (2, 0, 1)],
        "globs": lambda split: [f"{folder}/**/{split}/part-[12].parquet", f"{folder}/{split}/*0.parquet"],
    }[layout]
    files = {"data_files": [{"split": split, "path": paths(split)} for split in splits]}
    return {"data_dir": folder, **files} if layout == "data_dir and files" else files


def configs(case, use):
    names = case.pick("configs", [["en", "de"], ["default", "en"], ["2024.01", "de", "en-large"], ["only"]])
    default = "default" if "default" in names else case.pick("default", [None, names[-1]])
    wanted, has_info = case.pick("config", names), case.pick("info", [True, True, False])
    card = huggingface_hub.DatasetCardData()
    for name in sorted(names, key=lambda name: name == wanted):  # The last one chooses the case's split.
        splits = case.splits(case.columns())
        entry = _config(case, name, splits) | ({"default": True} if name == default != "default" else {})
        MetadataConfigs({name: entry}).to_dataset_card_data(card)
        if has_info:
            info = datasets.DatasetInfo(config_name=name, features=splits[case.split].features, splits=_counts(splits))
            DatasetInfosDict({name: info}).to_dataset_card_data(card)
    (case.path / "README.md").write_text(f"---\n{card}\n---\n")
    split = case.split
    if use == "partly deleted":
        folder = case.path / ("data" if wanted == "default" else wanted)
        case.delete_one(file for file in folder.rglob("*.parquet") if split in str(file.relative_to(folder)))
    is_implied = wanted == default or len(names) == 1
    case.split = case.pick("asked as", [f"{wanted}/{split}", split if is_implied else f"{wanted}/{split}"])
    name = wanted if "/" in case.split else None
    return list(datasets.load_dataset(str(case.path), name, split=split, cache_dir=case.folder / "cache"))


def cached(case, use):
    files = {}
    for name, dataset in case.splits(case.columns()).items():
        files[name] = str(case.folder / f"{name}.parquet")
        dataset.to_parquet(files[name], batch_size=2)
    builder = datasets.load_dataset_builder("parquet", data_files=files, cache_dir=case.path)
    builder.download_and_prepare(max_shard_size=case.pick("shard size", [1, "1MB"]))
    if use == "mapped once":
        builder.as_dataset(case.split).map(lambda number: {"next": number + 1}, input_columns="id")
    elif use == "partly deleted":
        case.delete_one(case.path.rglob(f"*-{case.split}*.arrow"))
    return list(builder.as_dataset(case.split))


def arrow_dataset(case, use):
    kind, codec = case.pick("format", [("parquet", "snappy"), ("parquet", "zstd"), ("ipc", None), ("ipc", "lz4")])
    form = pyarrow.dataset.ParquetFileFormat() if kind == "parquet" else pyarrow.dataset.IpcFileFormat()
    columns, footers = case.columns(PLAIN_COLUMNS), []

    def write(start, table):
        size = case.pick("rows in a file", [2, 10])
        pyarrow.dataset.write_dataset(
            table.replace_schema_metadata(),
            case.path,
            format=form,
            file_options=form.make_write_options(compression=codec),
            basename_template=start + "-{i}." + form.default_extname,
            max_rows_per_file=size,
            max_rows_per_group=size,
            existing_data_behavior="overwrite_or_ignore",
            use_threads=False,
            file_visitor=footers.append,
        )

    for start in case.pick("writers", [["part"], ["worker9", "worker10"]]):
        write(start, case.dataset(columns).with_format("arrow")[:])
    has_summary = kind == "parquet" and case.pick("_metadata", [True, False])
    if has_summary:
        for file in footers:
            file.metadata.set_file_path(Path(file.path).name)
        pq.write_metadata(pq.read_schema(footers[0].path), case.path / "_metadata", [one.metadata for one in footers])
    table = case.dataset(columns).with_format("arrow")[:]
    if use == "copied over":
        case.is_harmed = True
        write(start, table.slice(0, 5))
    elif use == "partly deleted":
        case.delete_one(case.path.glob(f"{start}-*"))
    elif use == "added to":
        write(case.pick("name", ["_late", ".late", "z"]), table)
    elif use == "appended with other columns":
        case.is_harmed = True
        others = [
            table.drop(columns[:1]),
            table.append_column("new", table["id"]),
            table.set_column(0, "id", table["id"].cast("int16")),
            table.set_column(0, "id", pa.array(["text"] * len(table))),
        ]
        write(case.pick("name", ["a", "z"]), others[case.pick("change", range(len(others)))])
    if has_summary:  # It raises for a file that is gone.
        pyarrow.dataset.parquet_dataset(case.path / "_metadata").to_table()
    return pyarrow.dataset.dataset(case.path, format=kind).to_table().to_pylist()


USES = {
    saved: ["left alone", "mapped once", "copied over", "half copied over", "partly deleted", "state edited"],
    hub: ["left alone", "left alone", "downloaded twice", "copied over", "partly deleted", "added to"],
    configs: ["left alone", "left alone", "partly deleted"],
    cached: ["mapped once", "partly deleted"],
    arrow_dataset: ["left alone", "copied over", "partly deleted", "added to", *["appended with other columns"] * 2],
}


def main(root, seed, count):
    plans, told = [(write, use) for write, uses in USES.items() for use in uses], []
    for number in range(count):
        write, use = plans[number % len(plans)]
        case = Case(root / str(number), f"{seed} {number}")
        case.path.mkdir(parents=True)
        error = None
        try:
            (case.folder / "served.pickle").write_bytes(pickle.dumps(write(case, use)))
            (case.folder / "served.py").write_text(SERVED)
        except Exception as raised:
            if not case.is_harmed:
                raise
            error = f"{type(raised).__name__}: {raised}"
        story = "; ".join([write.__name__, *case.story, use])
        paths = {"path": str(case.path), "served": str(case.folder / "served.py")}
        told.append({**paths, "split": case.split, "is_harmed": case.is_harmed, "error": error, "story": story})
    (root / "cases.json").write_text(json.dumps(told))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
