"""Folders of images, sounds, videos or PDFs, whose rows load_dataset makes of the files, their folders and metadata."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import read_with
from dsroundtrip.runtime.sources.locating.files import is_metadata, media_feature
from dsroundtrip.runtime.sources.locating.source import Source
from dsroundtrip.runtime.sources.locating.splits import Split
from dsroundtrip.worker.reading.batches import ReadOptions
from dsroundtrip.worker.reading.media import SUFFIXES_OF
from dsroundtrip_reports.text import count, listed, some

# Of the text files that say something of one image or sound, and have its name.
_COMPANIONS = (".txt", ".caption", ".cls", ".json", ".lab", ".xml")


def of_media(text: str, split: Split, splits: Sequence[Split]) -> Source | None:
    """None where the split is no such folder. Its labels depend on all the `splits` of its dataset."""
    paths = _paths(split)
    if (feature := media_feature(paths)) is None:
        return None
    files, metadata = _media(paths, feature), list(filter(is_metadata, paths))
    siblings = [one for one in splits if one.scope == split.scope]
    described = [path for one in siblings for path in _paths(one) if is_metadata(path)]
    if len(names := sorted({path.name for path in described})) > 1:
        raise DsroundtripError(f"{text} has {listed(names)}, and load_dataset takes only one kind. Keep one.")
    options: ReadOptions = {"feature": feature, "files": list(map(str, files))}
    gaps = []
    if metadata:
        options["metadata"] = list(map(str, metadata))
    elif described:
        gaps.append(f"the split {split.name} of {text} has no {names[0]}, though another has")
    elif labels := _labels(siblings, feature):
        options["label_names"] = labels
        # load_dataset decides split by split whether a row gets its label.
        options["lacks_labels"] = not _labels(siblings[: siblings.index(split) + 1], feature)
    companions = [] if metadata else _companions(paths, files)
    if companions:
        options["companions"] = sorted({path.suffix[1:] for path in companions})
    taken, notes = {*files, *metadata, *companions}, []
    if left_out := [path for path in paths if path not in taken and path.name != "README.md"]:
        without = some(path.name for path in left_out)
        notes.append(f"{text} was read as {count(len(files), f'{feature.lower()} file')}, without {without}.")
    found = read_with("media folder", "datasets")
    assert found is not None
    return Source(
        text,
        replace(found, name=f"{feature.lower()} folder"),
        [str(_common_folder([*files, *metadata]))],
        options,
        gaps=gaps,
        notes=notes,
        # load_dataset unpacks these.
        skipped=[str(path) for path in left_out if path.suffix.lower() == ".zip"],
    )


def _paths(split: Split) -> list[Path]:
    return [path for group in split.groups for path in sorted(group, key=str)]


def _common_folder(files: Sequence[Path]) -> Path:
    folders = {file.parent for file in files}
    return next(above for above in files[0].parents if all(folder.is_relative_to(above) for folder in folders))


def _media(paths: Sequence[Path], feature: str) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in SUFFIXES_OF[feature]]


def _companions(paths: Sequence[Path], files: Sequence[Path]) -> list[Path]:
    texts = [path for path in paths if path.suffix in _COMPANIONS]
    stems = {file.with_suffix("") for file in files} if texts else set()
    return [path for path in texts if path.with_suffix("") in stems]


def _labels(splits: Sequence[Split], feature: str) -> list[str]:
    """The names of the files' folders, where there are several and all lie equally deep."""
    files = [file for split in splits for file in _media(_paths(split), feature)]
    names = sorted({file.parent.name for file in files})
    return names if len(names) > 1 and len({len(file.parts) for file in files}) == 1 else []
