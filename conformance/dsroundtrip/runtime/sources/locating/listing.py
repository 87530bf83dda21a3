"""What an object store holds. One paged listing answers every question about all that lies below a folder."""

import contextlib
import functools
import importlib.util
import sys
from collections.abc import Collection, Iterator

from dsroundtrip.adapters.libraries import module_of
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.stores import Unreachable, package_for


class Listing:
    """It asks the store only for what it has not seen. A folder is a prefix that some key has."""

    def __init__(self) -> None:
        self._sizes: dict[str, int] = {}
        self._names: dict[str, set[str]] = {}
        # The URLs below which everything is known.
        self._walked: set[str] = set()
        self._contents: dict[str, bytes] = {}

    def size(self, url: str) -> int | None:
        """None where it is no file."""
        self._look_at(url)
        return self._sizes.get(url)

    def is_folder(self, url: str) -> bool:
        self._look_at(url)
        return bool(self._names.get(url))

    def names(self, folder: str) -> Collection[str]:
        """Of its files and subfolders. What is in those is not asked for, since a bucket may be huge."""
        if folder.endswith("/"):
            self._look_at(folder)
        elif folder not in self._names and not self._is_walked(folder):
            self._list(folder)
        return self._names.get(folder, ())

    def content(self, url: str) -> bytes:
        if url not in self._contents:
            with files.open_binary(url) as stream:
                self._contents[url] = stream.read()
        return self._contents[url]

    def _look_at(self, url: str) -> None:
        folder, _, name = url.rpartition("/")
        is_absent = folder in self._names and name not in self._names[folder]
        if not (url in self._sizes or is_absent or self._is_walked(url)):
            self._walk(url.rstrip("/"))

    def _is_walked(self, url: str) -> bool:
        while url and url not in self._walked:
            url = url.rpartition("/")[0]
        return bool(url)

    def _list(self, folder: str) -> None:
        try:
            children = files.children(folder)
        except FileNotFoundError:
            children = {}
        if list(children) == [folder.rpartition("/")[2]]:  # That is also how a file lists itself.
            self._walk(folder)
        else:
            self._names[folder] = set(children)
            self._sizes |= {f"{folder}/{name}": entry.size for name, entry in children.items() if entry is not None}

    def _walk(self, top: str) -> None:
        for url, entry in files.walk(top).items():
            self._add(url, entry.size, top)
        self._walked.add(top)

    def _add(self, url: str, size: int, top: str) -> None:
        if not self._names.get(url):
            self._sizes[url] = size
        while len(url) > len(top):
            url, _, name = url.rpartition("/")
            self._names.setdefault(url, set()).add(name)
            self._sizes.pop(url, None)  # Some tools store an empty object under a folder's name.


def require_client(url: str) -> None:
    package = package_for(url)
    if importlib.util.find_spec(module_of(package)) is None:
        raise DsroundtripError(
            f"listing {url} needs {package} in the environment that dsroundtrip itself is installed in ({sys.prefix}), "
            f"also with --python or --with. Install {package} there."
        )


def require_bucket(url: str) -> None:
    """For a URL at which nothing was found."""
    if url.startswith("hf://"):
        root = "/".join(url.split("/")[:5])
        problem = f"there is no repository {root}, or your token does not open it"
    else:
        root = "/".join(url.split("/")[:3])
        problem = f"there is no bucket {root}"
    with contextlib.suppress(Unreachable):  # Only the prefix may be granted.
        if not files.exists(root):
            raise DsroundtripError(problem)


@functools.cache
def current_listing() -> Listing:
    return Listing()


@contextlib.contextmanager
def fresh_listing() -> Iterator[None]:
    """What was listed before may have changed since. A URL or a store that cannot be used ends the run."""
    current_listing.cache_clear()
    try:
        yield
    except (SetupError, Unreachable) as error:
        raise DsroundtripError(str(error)) from None
