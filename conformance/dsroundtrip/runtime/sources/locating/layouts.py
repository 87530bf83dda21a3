"""The splits of a folder, by how it is laid out: a DatasetDict, a Hub folder, a cache, or files with telling names."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.locating.cards import card_splits, has_card
from dsroundtrip.runtime.sources.locating.files import holds_rows
from dsroundtrip.runtime.sources.locating.markers import folder_format
from dsroundtrip.runtime.sources.locating.named_splits import named_splits
from dsroundtrip.runtime.sources.locating.source import PromisedRows
from dsroundtrip.runtime.sources.locating.splits import Split
from dsroundtrip.runtime.sources.locating.walking import members, refuse_logged_table
from dsroundtrip_reports.text import some

_SHORT_HASH = 7


class _DatasetDict(msgspec.Struct):
    splits: list[str]


class _CachedSplit(msgspec.Struct):
    num_examples: int
    shard_lengths: list[int] | None = None


class _CachedInfo(msgspec.Struct):
    splits: dict[str, _CachedSplit]
    builder_name: str
    dataset_name: str | None = None


def splits_of(folder: Path) -> list[Split]:
    """At least one."""
    refuse_logged_table(folder)
    if layout := _layout(folder):
        return layout(folder) or [Split("", [])]
    if folder_format(folder):
        return [Split("", [[folder]])]
    paths = list(members(folder, lambda path: _layout(path) or folder_format(path)))
    datasets = [path for path in paths if path.is_dir() and _layout(path)]
    if not datasets:
        return named_splits(folder, paths)
    strays = [path for path in paths if path not in datasets and holds_rows(path)]
    scopes = _telling_parts([path.relative_to(folder).parts for path in datasets])
    return [
        replace(split, scope=(*scope, *split.scope), strays=[*split.strays, *strays])
        for path, scope in zip(datasets, scopes, strict=True)
        for split in splits_of(path)
    ]


def _layout(folder: Path) -> Callable[[Path], list[Split]] | None:
    """For a folder that says itself which splits it has."""
    if (folder / "dataset_dict.json").is_file():
        return _dataset_dict
    if folder_format(folder):
        return None
    if _is_hub_cache(folder) or (folder.name == "snapshots" and _is_hub_cache(folder.parent)):
        return _snapshots
    if _cached_info(folder):
        return _cached
    return card_splits if has_card(folder) else None


def _telling_parts(paths: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """Without the names that they all have."""
    shared = set(paths[0]).intersection(*paths)
    short = [tuple(part for part in parts if part not in shared) for parts in paths]
    return short if len(set(short)) == len(paths) else [tuple(parts) for parts in paths]


def _dataset_dict(folder: Path) -> list[Split]:
    file = folder / "dataset_dict.json"
    try:
        names = msgspec.json.decode(file.read_bytes(), type=_DatasetDict).splits
    except msgspec.DecodeError as error:
        raise DsroundtripError(f"{file} does not list the splits ({error}). Name one split's folder.") from None
    gone = [name for name in names if not (folder / name).is_dir()]
    flaws = [f"load_from_disk cannot open {folder}: the split {some(gone)} has no folder"] if gone else []
    return [
        Split(name, []) if name in gone else Split(name, [list(members(folder / name))], flaws=flaws) for name in names
    ]


def _is_hub_cache(folder: Path) -> bool:
    return (folder / "snapshots").is_dir() and any((folder / name).is_dir() for name in ("refs", "blobs"))


def _snapshots(folder: Path) -> list[Split]:
    """Each is a revision of one repository. Libraries take the one that refs/main names."""
    cache = folder if _is_hub_cache(folder) else folder.parent
    ref = cache / "refs" / "main"
    main = ref.read_text(errors="replace").strip() if ref.is_file() else ""
    snapshots = sorted(filter(Path.is_dir, (cache / "snapshots").iterdir()), key=lambda one: (one.name != main, one))
    if len(snapshots) == 1:
        return splits_of(snapshots[0])
    is_short_enough = len({one.name[:_SHORT_HASH] for one in snapshots}) == len(snapshots)
    splits = []
    for snapshot in snapshots:
        name = "main" if snapshot.name == main else snapshot.name[:_SHORT_HASH] if is_short_enough else snapshot.name
        splits += [
            replace(
                split,
                name=split.name or "train",
                scope=(name, *split.scope),
                is_default=split.is_default and snapshot.name == main,
            )
            for split in splits_of(snapshot)
        ]
    return splits


def _cached_info(folder: Path) -> _CachedInfo | None:
    """Of a folder in which load_dataset keeps what it has prepared. save_to_disk copies that file beside its own."""
    file = folder / "dataset_info.json"
    if not file.is_file():
        return None
    try:
        info = msgspec.json.decode(file.read_bytes(), type=_CachedInfo)
    except msgspec.DecodeError:
        return None
    prefix = f"{info.dataset_name or info.builder_name}-"
    if any(path.name.startswith(prefix) for path in folder.glob("*.arrow")):
        return info
    others = (path for path in folder.iterdir() if not path.match("cache-*.arrow"))
    return None if any(path.is_dir() or holds_rows(path) for path in others) else info


def _cached(folder: Path) -> list[Split]:
    """The folder's other Arrow files are what map and filter have cached."""
    info, splits = _cached_info(folder), []
    assert info is not None
    for name, split in info.splits.items():
        stem, total = f"{info.dataset_name or info.builder_name}-{name}", len(split.shard_lengths or ())
        stems = [f"{stem}-{number:05}-of-{total:05}" for number in range(total)] if total > 1 else [stem]
        files = [folder / f"{stem}.arrow" for stem in stems]
        promised = PromisedRows(split.num_examples, str(folder / "dataset_info.json"))
        splits.append(Split(name, [[file for file in files if file.exists()]], promised=promised))
    return splits
