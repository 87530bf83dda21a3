"""Which of some files hold the rows, and in what format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import JSON, JSON_LINES, TEXT_FORMATS, choices, format_of
from dsroundtrip.runtime.sources.locating.json_shards import is_shard, may_hold_rows, start_of
from dsroundtrip.runtime.sources.locating.pairs import second_of
from dsroundtrip.runtime.sources.locating.tar_index import download_logs
from dsroundtrip.runtime.sources.locating.walking import format_at
from dsroundtrip.worker.reading.media import MEDIA_SUFFIXES
from dsroundtrip_reports.text import listed, some

# load_dataset takes no file with one of these names for data.
_DESCRIPTIONS = {"config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"}
# It unpacks these too, which no reader here does.
_OTHER_PACKING = (".bz2", ".xz", ".lz4", ".zip")
_OTHER_FORMATS = (".avro", ".orc", ".tar", ".zip", ".xlsx", ".h5", ".hdf5", ".tfrecord")
_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


class Sorted(NamedTuple):
    format: Format
    files: list[Path]
    # All the others, and those of them that may hold rows.
    left_out: list[Path]
    skipped: list[Path]


def holds_rows(path: Path) -> bool:
    """As far as it can be told without the files beside it."""
    found = None if path.name in _DESCRIPTIONS else format_at(path)
    return may_hold_rows(start_of(path), None) if found is JSON else found is not None and not found.gives_way


def row_test(paths: Sequence[Path]) -> Callable[[Path], bool]:
    """Whether one of these files holds rows. A format that gives way counts where no other is among them."""
    if media_feature(paths):
        return lambda path: path.suffix.lower() in MEDIA_SUFFIXES or is_metadata(path)
    return holds_rows if any(map(holds_rows, paths)) and not _beside_tars(paths) else _gives_way


def _beside_tars(paths: Sequence[Path]) -> list[Path]:
    """The other files of rows, where there are more tars. For load_dataset too, the commonest kind decides."""
    tars = sum(found.name == "WebDataset" for path in paths if (found := format_of(path.name)))
    if not tars:
        return []
    others, logs = list(filter(holds_rows, paths)), download_logs(paths)
    return others if tars > len(set(others) - logs) else []


def is_metadata(path: Path) -> bool:
    """Whether it would describe the files of a media folder."""
    return path.name in _METADATA


def media_feature(paths: Sequence[Path]) -> str | None:
    """Such as "Image", for a folder whose rows are media files. As for load_dataset, the commonest suffix decides."""
    media = Counter(suffix for path in paths if (suffix := path.suffix.lower()) in MEDIA_SUFFIXES)
    if not media:
        return None
    others = [path for path in paths if path.suffix.lower() not in MEDIA_SUFFIXES and not is_metadata(path)]
    if any(map(holds_rows, others)) or sum(map(_gives_way, others)) >= media.total():
        return None
    return MEDIA_SUFFIXES[max(media, key=lambda suffix: (media[suffix], suffix))]


def _gives_way(path: Path) -> bool:
    return bool((found := format_at(path)) and found.gives_way)


def sort_out(text: str, paths: Sequence[Path], underscored: set[Path]) -> Sorted:
    """`underscored` are those that pyarrow skips, for a name that starts with _. load_dataset reads them."""
    by_format: dict[str, list[Path]] = defaultdict(list)
    formats, beside = {}, set(_beside_tars(paths))
    skipped = sorted(beside - download_logs(paths)) if beside else []
    for path in paths:
        if path.name not in _DESCRIPTIONS and path not in beside and (found := format_at(path)):
            by_format[found.name].append(path)
            formats[found.name] = found
    unsure = by_format.pop(JSON.name, [])
    last_resort = {name: by_format.pop(name) for name, one in formats.items() if one.gives_way}
    names = [name for name, own in by_format.items() if not underscored.issuperset(own)]
    has_text = any(formats[name] in TEXT_FORMATS for name in by_format)
    if last_resort and not (names or has_text or any(map(holds_rows, unsure))):
        names = [name for name, own in last_resort.items() if _has_its_pair(formats[name], own)] or list(last_resort)
        by_format |= {name: last_resort[name] for name in names}
    if len(names) > 1:
        kinds = listed(f"{name} (such as {by_format[name][0].name})" for name in sorted(names))
        raise DsroundtripError(f"{text} holds {kinds}. Name the files of one format, with a glob in quotes.")
    if not names and not unsure:
        names = [name for name in by_format if formats[name] in TEXT_FORMATS][:1]
        if not names:
            raise DsroundtripError(f"{text} holds no file that can be read. {choices()}")
    chosen = formats[names[0]] if names else JSON
    files = by_format.pop(chosen.name, [])
    skipped += [path for own in by_format.values() for path in own]
    if chosen not in TEXT_FORMATS:
        skipped += [path for path in files if path in underscored]
        files = [path for path in files if path not in underscored]
    if chosen in (JSON, JSON_LINES):
        shards, doubtful = _json_shards(unsure, files)
        chosen, files, skipped = JSON if shards else chosen, files + shards, skipped + doubtful
    else:
        skipped += filter(holds_rows, unsure)
    taken = {*files, *(second_of(path, chosen) for path in files if chosen.paired_with)}
    left_out = [path for path in paths if path not in taken]
    _require_all_rows(text, left_out)
    skipped += [path for path in left_out if path.name.lower().endswith(_OTHER_FORMATS)]
    return Sorted(chosen, files, left_out, skipped)


def _has_its_pair(form: Format, files: Sequence[Path]) -> bool:
    return not form.paired_with or any(second_of(path, form).exists() for path in files)


def _json_shards(unsure: Sequence[Path], known: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The .json files that hold rows, and those that may. `known` are the JSON Lines files beside them."""
    starts = {path: start_of(path) for path in unsure}
    if known:
        rows = next(filter(None, map(start_of, known)), None) if unsure else None
        shards = {path for path, start in starts.items() if is_shard(start, rows)}
    else:
        of_many = [start for start in starts.values() if start and not start.is_one_object]
        rows = next((start for start in of_many if start.keys), None)
        shards = {path for path, own in starts.items() if not rows or may_hold_rows(own, rows) or is_shard(own, rows)}
    doubtful = [path for path in unsure if path not in shards and may_hold_rows(starts[path], rows)]
    return [path for path in unsure if path in shards], doubtful


def _require_all_rows(text: str, left_out: Sequence[Path]) -> None:
    """Where load_dataset would make rows of files that are not read here."""
    if packed := [path.name for path in left_out if path.suffix.lower() in _OTHER_PACKING and format_of(path.stem)]:
        raise DsroundtripError(
            f"{text} holds {some(packed)}, and only .gz and .zst files are unpacked. Unpack the others, or name the "
            "files to read with a glob in quotes."
        )
