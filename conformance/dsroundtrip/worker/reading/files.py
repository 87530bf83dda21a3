"""The one way in which a reader touches a file. A location is a local path or a URL, such as `s3://bucket/key`.

What is really gone raises FileNotFoundError. Where a store does not answer, `Unreachable` is raised: never catch it.
"""

from __future__ import annotations

import contextlib
import datetime as dt
import functools
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from dsroundtrip.worker.reading import stores
from dsroundtrip.worker.reading.remote_file import Blocks, RemoteFile
from dsroundtrip.worker.reading.stores import Unreachable as Unreachable
from dsroundtrip.worker.reading.stores import storage_options as storage_options

# Each store has its own word.
_TIMES = ("LastModified", "mtime", "last_modified")
_VERSIONS = ("ETag", "generation", "etag", "blob_id", "xet_hash", "size")
# Of s3://bucket, between its slashes.
_PARTS_OF_A_BUCKET = 3


class Entry(NamedTuple):
    """A file, as a listing describes it."""

    size: int
    # As a POSIX time, where the store tells.
    modified: float | None
    # A remote file's tag, which changes with its content.
    version: str = ""


def is_remote(location: str) -> bool:
    return stores.is_url(location)


def child(folder: str, name: str) -> str:
    """`name` may have several parts, and `..` among them."""
    if is_remote(name):
        return name
    if not is_remote(folder):
        return os.path.join(folder, name)
    # The folder stays as it is, since data//a and data/a are two prefixes.
    parts = folder.split("/")
    for part in name.split("/"):
        if part == "..":
            parts = parts[: max(len(parts) - 1, _PARTS_OF_A_BUCKET)]
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)


def open_binary(location: str, until: int | None = None) -> BinaryIO:
    """It is buffered and can seek. `until` says where reading will end, so that nothing past it is fetched ahead."""
    if not is_remote(location):
        return open(location, "rb")
    size, access = size_of(location), stores.access()
    blocks = access.blocks if access else Blocks()
    return cast(BinaryIO, RemoteFile(location, size, functools.partial(_range, location), blocks, until or size))


def path_or_file(location: str) -> str | BinaryIO:
    """For a library that takes either, and reads a local file faster by itself."""
    return open_binary(location) if is_remote(location) else location


def first_bytes(location: str, count: int) -> bytes:
    """Or all of a shorter file. No more is fetched."""
    if not is_remote(location):
        with open(location, "rb") as file:
            return file.read(count)
    stop = min(count, size_of(location))
    return _range(location, 0, stop) if stop else b""


def _range(url: str, start: int, stop: int) -> bytes:
    # The Hub's client would read ahead by itself.
    options = {"cache_type": "none"} if url.startswith("hf://") else {}
    content: bytes = stores.call(url, lambda system: system.cat_file(url, start=start, end=stop, **options))
    if len(content) != stop - start:
        problem = f"the store gave {len(content):,} bytes for a range of {stop - start:,}"
        stores.give_up(url, f"{problem}. It was replaced while it was read, or the store unpacks it on the way.")
    return content


def size_of(location: str) -> int:
    if not is_remote(location):
        return os.path.getsize(location)
    sizes = _known_sizes()
    if location not in sizes:
        if (found := _info(location))["type"] != "file":
            raise IsADirectoryError(21, "Is a directory", location)
        sizes[location] = int(found["size"])
    return sizes[location]


def exists(location: str) -> bool:
    """As a file or as a folder."""
    if not is_remote(location):
        return os.path.exists(location)
    try:
        return location in _known_sizes() or bool(_info(location))
    except FileNotFoundError:
        return False


def is_file(location: str) -> bool:
    if not is_remote(location):
        return os.path.isfile(location)
    try:
        return size_of(location) >= 0
    except (FileNotFoundError, IsADirectoryError):
        return False


def entries_in(folder: str) -> dict[str, Entry]:
    """The files that lie directly in the folder, by name."""
    if not is_remote(folder):
        with os.scandir(folder) as entries:
            found = {entry.name: entry.stat() for entry in entries if entry.is_file()}
        return {name: Entry(one.st_size, one.st_mtime) for name, one in found.items()}
    return {name: entry for name, entry in children(folder).items() if entry}


def children(url: str) -> dict[str, Entry | None]:
    """What lies directly in a remote folder, by name. None stands for a folder."""
    _forget_listings(url)
    found: dict[str, Entry | None] = {}
    for one in stores.call(url, lambda system: system.ls(url, detail=True)):
        if _is_file(one):
            entry = found[os.path.basename(one["name"])] = _entry(one)
            _known_sizes()[child(url, os.path.basename(one["name"]))] = entry.size
        elif one["type"] == "directory":
            found.setdefault(os.path.basename(one["name"].rstrip("/")), None)
    return found


def folders_in(folder: str) -> set[str]:
    """The names of those that lie directly in it."""
    if is_remote(folder):
        return {name for name, entry in children(folder).items() if entry is None}
    with os.scandir(folder) as entries:
        return {entry.name for entry in entries if entry.is_dir()}


def names_in(folder: str) -> dict[str, int]:
    """The size of each file that lies directly in the folder, by its name."""
    return {name: entry.size for name, entry in entries_in(folder).items()}


def modified_in(folder: str) -> dict[str, float]:
    return {name: entry.modified for name, entry in entries_in(folder).items() if entry.modified is not None}


def walk(url: str) -> dict[str, Entry]:
    """All files below a remote folder, by URL. A file gives itself, and what is not there gives nothing."""
    url = url.rstrip("/")
    _forget_listings(url)
    try:
        listed = stores.call(url, functools.partial(_all_below, url))
    except FileNotFoundError:
        return {}
    return {url + rest: _entry(one) for rest, one in listed.items() if _is_file(one)}


def _all_below(url: str, system: Any) -> dict[str, Mapping[str, Any]]:
    """By what each name adds to `url`."""
    # One file may be granted without any listing, and all below a prefix without the prefix itself.
    with contextlib.suppress(PermissionError):
        top = system.info(url)
        may_stand_for_a_folder = not top["size"] and not url.startswith("az://")
        if top["type"] == "file" and not may_stand_for_a_folder:
            return {"": top}
    start = len(system._strip_protocol(url))
    return {name[start:]: one for name, one in system.find(url, detail=True).items()}


@contextlib.contextmanager
def local_copy(location: str) -> Iterator[str]:
    """A path, for a library that needs a real file. A remote file's copy is deleted at the end."""
    if not is_remote(location):
        yield location
        return
    download = _Download(location)
    try:
        yield str(download.file)
    finally:
        download.delete()


def on_disk(location: str) -> Path:
    """For a file that is looked at several times in a row. The last two are kept, so that each is fetched once."""
    return _downloaded(location).file if is_remote(location) else Path(location)


class _Download:
    """A copy of a remote file, which lasts as long as this object."""

    def __init__(self, url: str) -> None:
        folder = tempfile.mkdtemp()
        self.delete = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.file = Path(folder, os.path.basename(url))
        with open_binary(url) as remote:
            try:
                with self.file.open("wb") as copy:
                    shutil.copyfileobj(remote, copy, 8 << 20)
            except FileNotFoundError:
                raise
            except OSError as error:
                stores.give_up(url, f"its temporary copy cannot be written ({error.strerror}). Set TMPDIR.")


_downloaded = functools.lru_cache(maxsize=2)(_Download)


def own_access(location: str) -> contextlib.AbstractContextManager[None]:
    """Around the calls of a library that is given a URL itself. Its errors from the network become `Unreachable`."""
    return stores.fetching(location) if is_remote(location) else contextlib.nullcontext()


def _known_sizes() -> dict[str, int]:
    access = stores.access()
    return access.sizes if access else {}


def _forget_listings(url: str) -> None:
    """The Hub's client keeps them, whatever it is told."""
    stores.call(url, lambda system: system.invalidate_cache())


def _info(url: str) -> Mapping[str, Any]:
    found: Mapping[str, Any] = stores.call(url, lambda system: system.info(url))
    return found


def _is_file(info: Mapping[str, Any]) -> bool:
    """A web console makes a folder by storing an empty object under its name."""
    return info["type"] == "file" and not info["name"].endswith("/")


def _entry(info: Mapping[str, Any]) -> Entry:
    modified = next((info[key].timestamp() for key in _TIMES if isinstance(info.get(key), dt.datetime)), None)
    return Entry(int(info["size"]), modified, str(next(info[key] for key in _VERSIONS if info.get(key) is not None)))
