"""The files below a folder, and the folders among them that are read as a whole."""

from collections.abc import Callable, Iterator
from pathlib import Path

from dsroundtrip.adapters.libraries import Format
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.formats import format_of
from dsroundtrip.runtime.sources.locating.markers import folder_format
from dsroundtrip.runtime.sources.locating.paths import names_in

# What marks a table whose log says which of its files still count, and a package that reads it.
_LOGGED_TABLES = {
    "metadata/*.metadata.json": ("an Iceberg table", "pyiceberg"),
    ".hoodie": ("a Hudi table", "hudi"),
    "_spark_metadata": ("the output of a Spark stream", "pyspark"),
}


def format_at(path: Path) -> Format | None:
    return folder_format(path) if path.is_dir() else format_of(path.name)


def members(path: Path, is_whole: Callable[[Path], object] = folder_format) -> Iterator[Path]:
    """Without what every library takes for hidden."""

    def walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        if not path.is_dir() or is_whole(path):
            yield path
        elif path.resolve() not in above:  # A link may lead back up.
            refuse_logged_table(path)
            for child in _children(path):
                if not child.name.startswith(".") and not (child.name.startswith("__") and child.is_dir()):
                    yield from walk(child, (*above, path.resolve()))

    return walk(path, ())


def _children(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(names_in(folder))]
    except OSError as error:
        raise DsroundtripError(f"{folder} cannot be listed: {error.strerror}") from None


def refuse_logged_table(folder: Path) -> None:
    """Unless a format reads it."""
    for mark, (kind, package) in _LOGGED_TABLES.items():
        if any(folder.glob(mark)) and not folder_format(folder):
            raise DsroundtripError(
                f"{folder} is {kind}: only its log says which of its files and rows still count. "
                f"Open it with {package} in a Python source or an --adapter."
            )
