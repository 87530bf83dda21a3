"""Which members of a tar stand for which fields of the other side. It does not import webdataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from dsroundtrip.worker.reading.batches import Member, ValueForm
from dsroundtrip.worker.reading.media import MEDIA_SUFFIXES

KEY = "__key__"
# Loaders add these to a sample, to say where its tar lay.
PLACES = ("__url__", "__local_path__")
# webdataset would unpickle these, which runs whatever code they hold.
_PICKLED = ("pkl", "pickle", "pyd", "pth")
_FILE_FORMS = ("bytes", "path", "file", "image", "array")
# What tables call the values that such members usually hold.
_USUAL_NAMES = {
    KEY: ("key", "id", "uid", "uuid"),
    "cls": ("label",),
    "txt": ("text", "caption", "transcription", "sentence"),
}


def kind_of(extension: str) -> str:
    """The part that says how a member is encoded: "json" of "meta.json.gz"."""
    return extension.removesuffix(".gz").rpartition(".")[2]


def is_pickled(extension: str) -> bool:
    return kind_of(extension) in _PICKLED


def is_media(extension: str) -> bool:
    return f".{kind_of(extension)}" in MEDIA_SUFFIXES


def members_like(
    extensions: Sequence[str], forms: Mapping[str, ValueForm], with_none: Collection[str]
) -> dict[str, Member]:
    """`forms` are the other side's fields, and `with_none` those that hold None where a row has no value."""
    fields = {extension: extension for extension in (KEY, *extensions) if extension in forms}
    free = [name for name in forms if name not in fields]
    files = [name for name in free if forms[name] in _FILE_FORMS]
    for extension in extensions:
        stem = extension.removesuffix(".gz").rpartition(".")[0]
        if extension not in fields and (named := [name for name in free if stem and name.lower() == stem]):
            fields[extension] = named[0]
    free = [name for name in free if name not in fields.values()]
    files = [name for name in files if name in free]
    for extension in (KEY, *extensions):
        if is_media(extension):
            fitting = _likeliest(extension, files, forms)
        else:
            fitting = [name for name in free if name in _USUAL_NAMES.get(extension, ())]
        if extension not in fields and len(fitting) == 1:
            fields[extension] = fitting[0]
    order = list(forms)
    return {
        extension: Member(name, forms[name], name in with_none)
        for extension, name in sorted(fields.items(), key=lambda pair: order.index(pair[1]))
    }


def _likeliest(extension: str, files: Sequence[str], forms: Mapping[str, ValueForm]) -> Sequence[str]:
    """Beside a field such as "image", other bytes may be a hash. Beside the files, a path is their name or URL."""
    feature = MEDIA_SUFFIXES[f".{kind_of(extension)}"].lower()
    return [feature] if feature in files else [name for name in files if forms[name] != "path"] or files
