"""Has both sides give their images, sounds and other files in one form, and a tar its members as the other's fields."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dsroundtrip.adapters.webdataset.fields import KEY, PLACES, is_media, is_pickled, kind_of, members_like
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.pairing.rule import DATASET, SOURCE, Side
from dsroundtrip.core.values.field_types import TypedFile
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.reading.batches import MediaUse, Member, ReadOptions, Shard
from dsroundtrip.worker.verifying.contents import Contents
from dsroundtrip_reports.text import listed, some

# They store a file's name beside its bytes.
_NAMING_FORMATS = ("Parquet", "Arrow IPC", "save_to_disk")
# A tar does not say what its members hold, and an extension such as .raw may mean anything.
_IMAGE_MEMBERS = ("jpg", "jpeg", "png", "webp")
_OTHER_MEDIA_MEMBERS = ("wav", "flac", "mp3", "ogg", "opus", "mp4")
_HEAD_SHARDS = 64
_OTHER: dict[Side, Side] = {DATASET: SOURCE, SOURCE: DATASET}

# Looks into some shards, given the fields in which the other side holds files.
Look = Callable[[Sequence[Shard], Sequence[str]], Contents]


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)
    # Why a field cannot be compared, by its name.
    left_out: dict[str, str] = field(default_factory=dict)


def in_one_form(sides: Mapping[Side, CountedSource], typed: Mapping[Side, Sequence[TypedFile]], look: Look) -> Remarks:
    """Changes how the sides' shards are read."""
    remarks = Remarks()
    declared = {name: _declared(typed.get(name, ())) for name in sides}
    tars = [name for name, side in sides.items() if _extensions(side)]
    for name in tars:
        _note_split_samples(sides[name])
    if len(sides) == 1:
        _alone(sides[DATASET], declared[DATASET], remarks)
        return remarks
    uses = _declared_uses(sides, declared)
    for side in sides.values():
        if "datasets" in side.source.requires and uses:
            _set_options(side, {"keeps_media": True})
    for name, side in sides.items():
        other = _OTHER[name]
        unknown = [one for one, kind in declared[other].items() if kind == "file" and one not in declared[name]]
        if name in tars or not (tars or (unknown and sides[other].shards)):
            continue
        contents = look([replace(shard, ignored=()) for shard in side.shards[:_HEAD_SHARDS]], unknown)
        if tars:
            uses |= _tar_like(sides[other], side, contents, declared[name], remarks)
        elif contents.decoded and not sides[other].shards[0].media:
            _set_options(sides[other], {"keeps_media": False})
            uses = {one: use for one, use in uses.items() if use == "image"}
        else:
            why = f"{side.source.name} gives it decoded, and {sides[other].source.name} holds files. Give the files"
            remarks.left_out |= dict.fromkeys(contents.decoded, why)
    ignored = {name for shard in sides[DATASET].shards[:1] for name in shard.ignored}
    remarks.left_out = {name: why for name, why in remarks.left_out.items() if name not in ignored}
    uses |= dict.fromkeys(remarks.left_out, "left out")
    for name, side in sides.items():
        _set_uses(side, uses, is_source=name == SOURCE)
    return remarks


def _declared(files: Sequence[TypedFile]) -> dict[str, str]:
    return {name: kind.media for name, kind in files[0].types.items() if kind.media} if files else {}


def _declared_uses(
    sides: Mapping[Side, CountedSource], declared: Mapping[Side, Mapping[str, str]]
) -> dict[str, MediaUse]:
    have_names = all(side.source.format.name in _NAMING_FORMATS for side in sides.values())
    uses: dict[str, MediaUse] = {}
    for name in {*declared[DATASET], *declared[SOURCE]}:
        kinds = [own.get(name) for own in declared.values()]
        uses[name] = "image" if "image" in kinds else "named file" if have_names and all(kinds) else "file"
    return uses


def _alone(side: CountedSource, declared: Mapping[str, str], remarks: Remarks) -> None:
    """A side that is asked to keep its media gives its images as files too."""
    has_images_as_files = side.source.options.get("keeps_media")
    declared = {**declared, **_media_members(side)}
    uses: dict[str, MediaUse] = {
        name: "checked file" for name, kind in declared.items() if kind == "file" or has_images_as_files
    }
    images: dict[str, MediaUse] = dict.fromkeys(declared, "image")
    _set_uses(side, images | uses, is_source=False)
    if uses and not has_images_as_files:
        remarks.notes.append(f"Without a decoder, a file in {some(uses)} is seen to be cut only if it is a WAV.")
    if pickled := [extension for extension in _extensions(side) if is_pickled(extension)]:
        remarks.notes.append(f"The members {some(pickled)} are pickles. They were read, and not loaded.")


def _media_members(side: CountedSource) -> dict[str, str]:
    return {
        field_name((0, extension)): "image" if kind_of(extension) in _IMAGE_MEMBERS else "file"
        for extension in _extensions(side)
        if kind_of(extension) in (*_IMAGE_MEMBERS, *_OTHER_MEDIA_MEMBERS)
    }


def _extensions(side: CountedSource) -> list[str]:
    """Of the members of its tars."""
    return list(dict.fromkeys(name for shard in side.shards for name in shard.claims.get("extensions", ())))


def _tar_like(
    tars: CountedSource, other: CountedSource, contents: Contents, declared: Mapping[str, str], remarks: Remarks
) -> dict[str, MediaUse]:
    """Returns what both sides are to make of the members that are files."""
    forms = dict(contents.forms)
    if other.is_text:  # A CSV's cells are read as the type of the other side.
        forms = {name: form if form == "path" else "other" for name, form in forms.items()}
    has_columns = any(shard.options.get("feature") for shard in other.shards[:1]) or "pyarrow" in other.source.requires
    members = members_like(_extensions(tars), forms, forms if has_columns else contents.with_none)
    _set_options(tars, {"members": members})
    if renamed := [f"{extension} with {one.field}" for extension, one in members.items() if extension != one.field]:
        remarks.notes.append(f"The members of {tars.source.name} were compared by their kind: {listed(renamed)}.")
    if KEY not in members:
        remarks.notes.append(f"{other.source.name} has no {KEY}, so that of the tars was not compared.")
    elif members[KEY].field not in contents.with_slash and (folder := _key_folder(tars)):
        _set_options(tars, {"key_folder": folder})
        remarks.notes.append(f"The keys of {tars.source.name} were compared without their folder, {folder}")
    places = [name for name in PLACES if name in forms]
    if places:
        remarks.notes.append(f"Where a tar lay was not compared: {listed(places)}.")
    uses: dict[str, MediaUse] = {field_name((0, name)): "left out" for name in places}
    for extension, member in members.items():
        name = field_name((0, member.field))
        if is_pickled(extension) and member.form not in ("bytes", "text"):
            remarks.left_out[name] = f"{tars.source.name} holds it as a pickle, and loading one can run any code"
        elif name not in declared and (use := _use_of(extension, member)):
            uses[name] = use
    return uses


def _key_folder(tars: CountedSource) -> str:
    """Such as "./", which GNU tar puts before each name."""
    names = [name for shard in tars.shards for edge in shard.claims.get("edges", ()) for name in edge]
    folder, slash, _ = os.path.commonprefix(names).rpartition("/")  # noqa: RUF071 (commonpath would drop "./")
    return folder + slash


def _use_of(extension: str, member: Member) -> MediaUse | None:
    if not is_media(extension):
        return "file" if member.form == "file" and extension.endswith("bin") else None
    if member.form in ("image", "array"):
        return "image"
    return "file" if member.form in ("path", "file") else None


def _note_split_samples(side: CountedSource) -> None:
    """webdataset never joins the end of one tar to the start of the next."""
    shards = list(side.shards)
    ends = [number for number, shard in enumerate(shards) if any(shard.claims.get("edges", ()))]
    for one, other in itertools.pairwise(ends):
        last, first = shards[one].claims["edges"][1], shards[other].claims["edges"][0]
        if _key_of(last[0]) == _key_of(first[0]) and set(last).isdisjoint(first):
            where = f"{last[0]} ends {shards[one].file}, and {first[0]} starts {shards[other].file}"
            signs = [*shards[one].misgrouped, f"There are half samples: {where}"]
            shards[one] = replace(shards[one], misgrouped=signs)
    side.shards = shards


def _key_of(member: str) -> tuple[str, str]:
    folder, name = os.path.split(member)
    return folder, name.partition(".")[0]


def _set_options(side: CountedSource, options: ReadOptions) -> None:
    side.shards = [replace(shard, options={**shard.options, **options}) for shard in side.shards]


def _set_uses(side: CountedSource, uses: Mapping[str, MediaUse], is_source: bool) -> None:
    """Libraries open a relative path from the current folder. A source may also mean the folder of its own file."""
    if not uses or not side.shards:
        return
    own = side.shards[0].media
    media = {**own, **{name: use for name, use in uses.items() if use != "file" or name not in own}}
    here = os.getcwd()
    side.shards = [
        replace(shard, media=media, media_folders=[here, os.path.dirname(shard.file)] if is_source else [here])
        for shard in side.shards
    ]
