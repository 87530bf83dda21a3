"""A dataset card: the YAML at the top of a Hub folder's README.md, which names its configs, files and counts."""

import glob
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.locating import globs
from dsroundtrip.runtime.sources.locating.files import row_test
from dsroundtrip.runtime.sources.locating.named_splits import named_splits
from dsroundtrip.runtime.sources.locating.paths import path_at
from dsroundtrip.runtime.sources.locating.source import PromisedRows
from dsroundtrip.runtime.sources.locating.splits import CardConfig, Split
from dsroundtrip.runtime.sources.locating.walking import members
from dsroundtrip.worker.importing import SetupError
from dsroundtrip_reports.text import some

Shape = TypeVar("Shape")

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(\n|$)", re.DOTALL)
_ABOUT_DATA = re.compile(r"^(configs|dataset_info) *:", re.MULTILINE)
# The keys of a config that do not change how its files are read.
_PLAIN_KEYS = {"config_name", "data_files", "data_dir", "default", "description", "version"}


class _SplitFiles(msgspec.Struct):
    split: str
    path: str | list[str]


class _Config(msgspec.Struct):
    config_name: str | int | bool = "default"
    data_files: str | list[str | _SplitFiles] | None = None
    data_dir: str = ""
    default: bool = False


class _SplitInfo(msgspec.Struct):
    name: str
    num_examples: int | None = None


class _Info(msgspec.Struct):
    config_name: str | int | bool = "default"
    features: object = None
    splits: list[_SplitInfo] = []


class _Card(msgspec.Struct):
    configs: list[dict[str, object]] | None = None
    dataset_info: _Info | list[_Info] | None = None


def has_card(folder: Path) -> bool:
    return bool(_yaml_texts(folder))


def card_splits(folder: Path) -> list[Split]:
    card = _read(folder)
    infos = [card.dataset_info] if isinstance(card.dataset_info, _Info) else card.dataset_info or []
    settings = card.configs or [{"config_name": infos[0].config_name if len(infos) == 1 else "default"}]
    splits = []
    for one in settings:
        config = _checked(one, _Config, folder)
        name = str(config.config_name)
        info = next((info for info in infos if str(info.config_name) == name), _Info())
        is_alone = len(settings) == 1
        own = _counted(list(_of_config(folder, config)), info, folder / "README.md")
        files = [path for split in own for group in split.groups for path in group]
        first_file = next(filter(row_test(files), files), None)
        card_config = CardConfig(folder, name, info.features, not _PLAIN_KEYS.issuperset(one), first_file)
        splits += [
            replace(
                split,
                scope=() if is_alone else (name,),
                is_default=is_alone or config.default or name == "default",
                flaws=list(_of_other_splits(split, own, folder)),
                card=card_config,
            )
            for split in own
        ]
    taken = {path for split in splits for group in split.groups for path in group}
    notes, holds_rows = [], row_test(paths := list(members(folder)))
    if strays := [path.name for path in paths if path not in taken and holds_rows(path)]:
        notes.append(f"load_dataset takes {some(strays)} for no split of {folder}, so no reader sees their rows.")
    return [replace(split, notes=notes, strays=()) for split in splits]


def _of_other_splits(split: Split, splits: Sequence[Split], folder: Path) -> Iterator[str]:
    """load_dataset prepares all the splits of a config, whichever it is asked for."""
    if empty := [one.name for one in splits if not any(one.groups) and one is not split]:
        yield f"load_dataset cannot open {folder}: its card names the split {some(empty)}, which has no file"
    if any(one.promised for one in splits) and (unknown := [one.name for one in splits if not one.promised]):
        yield f"load_dataset cannot open {folder}: its card counts no rows for the split {some(unknown)}"


def _yaml_texts(folder: Path) -> list[str]:
    """Those that say something of the data. The later one wins."""
    readme, beside = (_text(folder / name) for name in ("README.md", ".huggingface.yaml"))
    match = _FRONT_MATTER.match(readme)
    return [text for text in (match[1] if match else "", beside) if _ABOUT_DATA.search(text)]


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""


def _read(folder: Path) -> _Card:
    merged: dict[str, object] = {}
    for text in _yaml_texts(folder):
        try:
            merged |= yaml.safe_load(text)
        except (yaml.YAMLError, TypeError, ValueError, RecursionError) as error:
            problem = " ".join(str(error).split())
            raise DsroundtripError(f"the dataset card in {folder} is not valid YAML: {problem}") from None
    return _checked(merged, _Card, folder)


def _checked(value: object, kind: type[Shape], folder: Path) -> Shape:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise DsroundtripError(f"the dataset card in {folder} cannot be used: {error}") from None


def _of_config(folder: Path, config: _Config) -> Iterator[Split]:
    base = folder / config.data_dir
    if not config.data_files:
        found = named_splits(base, list(members(base)) if base.is_dir() else [], has_card=True)
        yield from (replace(split, name=split.name or "train") for split in found)
        return
    patterns: dict[str, list[str]] = {}
    for entry in [config.data_files] if isinstance(config.data_files, str) else config.data_files:
        name, own = ("train", entry) if isinstance(entry, str) else (entry.split, entry.path)
        patterns.setdefault(name, []).extend([own] if isinstance(own, str) else own)
    for name, own in patterns.items():
        groups = [_matches(base, pattern) for pattern in own]
        absent = [pattern for pattern, group in zip(own, groups, strict=True) if not group]
        gaps = [f"the card names {path_at(one, base)}, which is not there" for one in absent if not glob.has_magic(one)]
        yield Split(name, groups, gaps=gaps)


def _matches(base: Path, pattern: str) -> list[Path]:
    try:
        asked = _special_folders(path_at(pattern, base))
    except SetupError as error:
        raise DsroundtripError(f"the dataset card in {base} names a URL: {error}") from None
    return [path for path in globs.matches(pattern, base) if _special_folders(path) == asked and not path.is_dir()]


def _special_folders(path: Path) -> int:
    return sum(part.startswith("__") for part in path.parent.parts)


def _counted(splits: Sequence[Split], info: _Info, card: Path) -> list[Split]:
    """With a split that has no files for each further one that the card counts."""
    counts = {it.name: PromisedRows(it.num_examples, str(card)) for it in info.splits if it.num_examples is not None}
    names = {split.name for split in splits}
    absent = [Split(name, []) for name in counts if name not in names]
    return [replace(split, promised=counts.get(split.name)) for split in (*splits, *absent)]
