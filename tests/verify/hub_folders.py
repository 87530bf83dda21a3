"""Folders as the Hub holds them."""

import textwrap

from verify.datasets_on_disk import pa, pq


def write_parquet(rows, file):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file


def write_card(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text(f"---\n{textwrap.dedent(text).strip()}\n---\n# A dataset\n")


def touch(folder, *names):
    """For what is decided by names alone."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def publish(dataset, folder, shards=3):
    """The files and the card that `push_to_hub` uploads."""
    import datasets
    from datasets.info import DatasetInfosDict

    write_card(folder, "configs:\n- config_name: default\n  data_files:\n  - split: train\n    path: data/train-*")
    (folder / "data").mkdir()
    for number in range(shards):
        shard = dataset.shard(shards, number, contiguous=True)
        shard.to_parquet(folder / "data" / f"train-{number:05}-of-{shards:05}.parquet")
    splits = datasets.SplitDict()
    splits.add(datasets.SplitInfo("train", num_bytes=1, num_examples=len(dataset)))
    info = datasets.DatasetInfo(features=dataset.features, splits=splits)
    DatasetInfosDict({"default": info}).write_to_directory(str(folder))
    return folder


def push(dataset, folder, config, split, is_default=False, shards=3):
    """Adds a split of a config, with the card that `push_to_hub` itself makes for it."""
    import datasets
    from datasets.arrow_dataset import _get_updated_dataset_card
    from fsspec.implementations.dirfs import DirFileSystem

    (folder / config).mkdir(parents=True, exist_ok=True)
    for number in range(shards):
        shard = dataset.shard(shards, number, contiguous=True)
        shard.to_parquet(folder / config / f"{split}-{number:05}-of-{shards:05}.parquet")
    counted = [datasets.SplitInfo(split, num_bytes=1, num_examples=len(dataset))]
    repository = DirFileSystem(str(folder), target_protocol="file")
    card, _ = _get_updated_dataset_card(
        repository, config, counted, dataset.features, config, is_default, [1], [0], False
    )
    (folder / "README.md").write_text(str(card))
