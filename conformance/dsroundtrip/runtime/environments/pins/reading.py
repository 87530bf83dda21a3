"""What a project pins: from a requirements file, a lock file or a virtual environment. Nothing is run to find out."""

import contextlib
import importlib.metadata
import os
import re
import sys
import tomllib
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import read_text
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip.runtime.environments.pins import Pins
from dsroundtrip.runtime.environments.pins.lock_files import add_locked
from dsroundtrip.runtime.environments.pins.requirements_files import add_requirements

_SUFFIXES = (".txt", ".in", ".lock", ".toml")


def locate(text: str) -> Path | None:
    """The file or environment that `text` names, or None where it names one package."""
    path = Path(os.path.expanduser(text))
    if "://" in text or text.endswith((".whl", ".tar.gz", ".tgz", ".zip")) or len(text) > 1000:
        return None
    if os.path.isfile(path) and re.fullmatch(r"python[\d.]*", path.name):
        path = path.absolute().parents[1]
    if any(os.path.exists(path / name) for name in ("pyvenv.cfg", "conda-meta")):
        return path
    is_file = os.path.exists(path) and not os.path.isdir(path)  # Also a pipe, as from <(git show ...).
    if not is_file and text.endswith(_SUFFIXES):
        raise DsroundtripError(f"there is no file {text}")
    return path if is_file else None


def read(path: Path, python: str | None = None) -> Pins:
    """`python` is the version by which markers are judged, if not the host's."""
    if path.is_dir():
        folders = list(map(str, path.glob("lib/python*/site-packages")))
        return _installed(path, folders, (path / "bin" / "python").absolute())
    pins, text = Pins(path, python), read_text(path)
    if not _is_lock(path, text):
        add_requirements(pins, path, text)
        return pins
    try:
        add_locked(pins, text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DsroundtripError(f"{path} is not valid TOML: {error}") from None
    except (ValueError, KeyError) as error:
        raise DsroundtripError(
            redact(f"{path} is not a uv.lock, a poetry.lock or a pylock.toml that can be read: {error}")
        ) from None
    return pins


def _is_lock(path: Path, text: str) -> bool:
    """A pipe has no name to tell by, and some tools call a requirements file requirements.lock."""
    if re.search(r"^\s*\[\[packages?\]\]", text, re.MULTILINE):
        return True
    return path.suffix == ".toml" or (path.suffix == ".lock" and not path.name.startswith("requirements"))


def current() -> Pins:
    return _installed(Path(sys.prefix), sys.path, Path(sys.executable))


def _installed(path: Path, folders: list[str], interpreter: Path) -> Pins:
    pins = Pins(path, interpreter=interpreter)
    for one in importlib.metadata.distributions(path=folders):
        if (name := one.metadata["Name"]) and canonicalize_name(name) not in pins.lines:
            with contextlib.suppress(InvalidRequirement):  # What an interrupted install left behind.
                pins.add(Requirement(f"{name}==={one.version}"))
    return pins
