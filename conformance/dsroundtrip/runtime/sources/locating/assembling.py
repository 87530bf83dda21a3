"""A split's files as a source: in order, with their reader, and with what is known to be wrong with them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import JSON, JSON_LINES, NO_FILES, TEXT_FORMATS, format_of, read_with
from dsroundtrip.runtime.sources.locating import litdata_index, pairs, partitions, series, tar_index
from dsroundtrip.runtime.sources.locating.array_files import with_array_layout
from dsroundtrip.runtime.sources.locating.features import need_datasets
from dsroundtrip.runtime.sources.locating.files import sort_out
from dsroundtrip.runtime.sources.locating.media_folders import of_media
from dsroundtrip.runtime.sources.locating.paths import as_path
from dsroundtrip.runtime.sources.locating.source import CardSplit, FileOrder, Source, Summary
from dsroundtrip.runtime.sources.locating.splits import CardConfig, Split
from dsroundtrip.worker.reading.batches import ReadOptions
from dsroundtrip.worker.reading.files import is_remote
from dsroundtrip_reports.text import count, natural, some

_BY_TEXT = "pyarrow, pandas, polars and datasets"


def of_file(text: str, file: Path, found: Format) -> Source:
    return _with_features(Source(text, found, [str(file)]), None)


def of_matches(
    text: str, groups: Sequence[Sequence[Path]], matches: Sequence[Path], is_meant: Callable[[Path], bool]
) -> Source:
    """`groups` hold a pattern's `matches`, with the files of each folder in its place."""
    paths = [path for group in groups for path in group]
    folders = [match for match in matches if match.is_dir()]
    underscored = {path for folder in folders for path in _underscored(folder, paths)} - set(matches)
    whole = Split("", groups)
    source = of_media(text, whole, [whole]) or _of_groups(text, groups, underscored, is_meant)
    for folder in folders:
        partitions.refuse_partitions(source, folder)
    return _with_features(with_array_layout(source), None)


def of_folder(text: str, folder: Path, split: Split, splits: Sequence[Split]) -> Source:
    """`split` is one of its `splits`."""
    if split.name and not any(split.groups):
        gap = f"no file of the split {split.full_name} is in {folder}"
        return Source(text, NO_FILES, [], gaps=[gap], split=split.full_name)
    indexed = litdata_index.parquet_files(folder)
    index = folder / litdata_index.NAME if indexed is not None else None
    groups = [[path for path in group if path != index] for group in split.groups]
    # Only load_dataset knows splits, and it skips no file for an underscore.
    underscored = set() if split.name else _underscored(folder, [path for group in groups for path in group])
    source = of_media(text, split, splits) or _of_groups(text, groups, underscored, lambda _: True)
    if split.card is None:
        source = partitions.with_partitions(source, folder, split.name)
    notes = [*source.notes, *split.notes]
    if split.strays:
        notes.append(f"{some(path.name for path in split.strays)} of {text} is in no split, and was not read.")
    if split.full_name:
        notes.insert(0, f"Of {text}, the split {split.full_name} was read.")
    gaps, name = [*split.gaps, *source.gaps], split.full_name or None
    source = replace(source, gaps=gaps, notes=notes, flaws=split.flaws, promised=split.promised, split=name)
    if source.format.summary and (summary := folder / "_metadata").is_file():
        source = replace(source, summary=Summary(source.format.summary, str(summary)))
    if indexed is not None:
        source = litdata_index.with_index(source, indexed)
    else:
        source = replace(source, flaws=[*source.flaws, *litdata_index.damage(folder)])
    first = as_path(source.paths[0])
    if split.card is None and first.match("data-*-of-*.arrow") and first.with_name("dataset_info.json").is_file():
        flaw = f"{first.parent} has no state.json, so load_from_disk cannot open it"
        source = replace(source, flaws=[*source.flaws, flaw])
    if split.card:
        source = _with_card(source, split.card, split.name)
    return _with_features(with_array_layout(source), split.card)


def as_loaded(source: Source) -> Source:
    """Read by load_dataset, which gives text files one set of types, and may change values on the way."""
    loaded = read_with("Hub folder", "datasets")
    assert loaded is not None
    options: ReadOptions
    files = (source.library_orders[0] if source.library_orders else source).paths
    if "feature" in source.options:
        files = [*source.options["files"], *source.options.get("metadata", ())]
    if source.card:
        path, options = source.card.folder, {"config": source.card.config, "split": source.card.split, "files": files}
    else:
        loaded = replace(loaded, name=source.format.name)
        path, options = files[0], {"builder": "json" if source.format in (JSON, JSON_LINES) else "csv", "files": files}
    return replace(source, format=loaded, paths=[path], options=options, library_orders=())


def _of_groups(
    text: str, groups: Sequence[Sequence[Path]], underscored: set[Path], is_meant: Callable[[Path], bool]
) -> Source:
    found = sort_out(text, [path for group in groups for path in group], underscored)
    taken = set(found.files)
    kept = [[path for path in group if path in taken] for group in groups]
    key = functools.cache(natural)  # The names of the folders above come again with each file.
    paths = [str(path) for own in kept for path in sorted(own, key=lambda path: [*map(key, path.parts)])]
    if found.format.markers:
        _refuse_doubled_slashes(paths, found.format)
    by_text = [name for own in kept for name in sorted(map(str, own))]
    notes = list(series.notes(found.files))
    # Marks such as _SUCCESS are not worth a word.
    if names := sorted(path.name for path in found.left_out if path not in underscored or path in found.skipped):
        notes.append(f"{text} was read as {count(len(paths), f'{found.format.name} file')}, without {some(names)}.")
    gaps = [*series.gaps(found.files, is_meant), *pairs.gaps(found.format, found.left_out)]
    if found.format.name == "WebDataset":
        gaps += tar_index.gaps(found.files, is_meant)
    return Source(
        text,
        found.format,
        paths,
        {"is_shard": True} if found.format is JSON and len(paths) > 1 else {},
        gaps=gaps,
        holes=list(series.holes(found.files, is_meant)) if found.format.numbered else [],
        notes=notes,
        skipped=[str(path) for path in found.skipped],
        library_orders=[FileOrder(_BY_TEXT, by_text)] if by_text != paths and not found.format.markers else [],
    )


def _refuse_doubled_slashes(folders: Sequence[str], found: Format) -> None:
    """litdata, Delta and Lance cannot fetch such keys, so a job could not read what would pass here."""
    for folder in filter(is_remote, folders):
        if "//" in f"{folder.partition('://')[2]}/":
            raise DsroundtripError(
                f"the keys below {folder}/ have two slashes in a row, and {found.name} data is not read from such "
                "keys. Copy it to a prefix without them."
            )


def _below(folder: Path, path: Path) -> tuple[str, ...]:
    depth = len(folder.parts)
    return path.parts[depth:] if path.parts[:depth] == folder.parts else ()


def _underscored(folder: Path, paths: Sequence[Path]) -> set[Path]:
    return {path for path in paths if any(part.startswith("_") for part in _below(folder, path))}


def _with_card(source: Source, card: CardConfig, split: str) -> Source:
    source, first = replace(source, card=CardSplit(str(card.folder), card.name, split)), card.first_file
    if card.features or first is None or str(first) in source.paths or format_of(first.name) != source.format:
        return source
    return replace(source, columns_of=str(first))


def _with_features(source: Source, card: CardConfig | None) -> Source:
    """Hands the reading to datasets where the rows are not simply what the files hold."""
    has_no_schema = source.format in TEXT_FORMATS or "feature" in source.options
    if card and (card.has_options or (card.features and has_no_schema)):
        return as_loaded(source)
    decoding, declared = read_with(source.format.name, "datasets"), card.features if card else None
    if not (decoding and decoding.stands_in and need_datasets(as_path(source.paths[0]), declared)):
        return source
    options: ReadOptions = {"card": str(card.folder), "config": card.name} if card and declared else {}
    return replace(source, format=decoding, options=options)
