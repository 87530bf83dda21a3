"""What a user may name as a package: a requirement, a wheel or a source tree."""

import hashlib
import os
import re
import shutil
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import cache_folder
from dsroundtrip.runtime.environments import cache, uv
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip_reports.scratch import Scratch

_NOT_SOURCE = ("build", "dist", ".venv*", "venv", ".nox", ".tox", "node_modules", "__pycache__", "*.egg-info")


def is_local(text: str) -> bool:
    """A bare name is a package even where a folder has that name, as it is to pip."""
    is_path = text.endswith((".whl", ".tar.gz")) or text.startswith((".", "~")) or "/" in text
    return is_path and "@" not in text and "://" not in text


def parse(text: str) -> Requirement:
    """A wheel or source tree becomes a requirement on a cached wheel, whose path tells its content."""
    if is_local(text):
        wheel = _cached_wheel(Path(text).expanduser())
        return Requirement(f"{parse_wheel_filename(wheel.name)[0]} @ {wheel.as_uri()}")
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        cause = str(error).partition("\n")[0]
        raise DsroundtripError(
            f"{redact(text)!r} is not a requirement such as NAME==1.2 or NAME @ URL, nor a path such as ./src ({cause})"
        ) from None


def frozen(requirement: Requirement) -> Requirement:
    """With a cached wheel in place of a `file:` URL, which would look the same after its code has changed."""
    url = urlsplit(os.path.expandvars(requirement.url or ""))
    if url.scheme != "file":
        return requirement
    path = Path(unquote(url.path))
    if not path.is_dir() and "subdirectory" in url.fragment:  # Only uv finds its way in an archive.
        return requirement
    return at(requirement, _cached_wheel(path.joinpath(*parse_qs(url.fragment).get("subdirectory", ()))).as_uri())


def at(requirement: Requirement, url: str) -> Requirement:
    """The same package and extras, from there."""
    extras = f"[{','.join(requirement.extras)}]" if requirement.extras else ""
    return Requirement(f"{requirement.name}{extras} @ {url}")


def leading_name(line: str) -> str:
    """Of a requirement, without parsing it."""
    return canonicalize_name(re.split(r"[^\w.-]", line, maxsplit=1)[0])


def name_of(requirement: Requirement | str) -> str:
    parsed = Requirement(requirement) if isinstance(requirement, str) else requirement
    return canonicalize_name(parsed.name)


def is_exact(requirement: Requirement) -> bool:
    return any(part.operator in ("==", "===") and "*" not in part.version for part in requirement.specifier)


def commit_of(url: str) -> str | None:
    found = re.search(r"@([0-9a-f]{40})(?:[#?]|$)", url)
    return found[1] if found else None


def is_branch(requirement: Requirement) -> bool:
    """Or a tag, which can move too."""
    return requirement.url is not None and requirement.url.startswith("git+") and not commit_of(requirement.url)


def _cached_wheel(source: Path) -> Path:
    if not source.exists():
        raise DsroundtripError(f"there is no wheel or source tree at {source}")
    with Scratch() as scratch:
        wheel = source if source.suffix == ".whl" else _build(source, scratch)
        try:
            parse_wheel_filename(wheel.name)
            with zipfile.ZipFile(wheel) as archive:  # By content, since two builds differ in their timestamps.
                listing = sorted((entry.filename, entry.CRC, entry.file_size) for entry in archive.infolist())
        except (InvalidWheelFilename, zipfile.BadZipFile) as error:
            raise DsroundtripError(f"{source} is not a wheel: {error}") from None
        kept = cache_folder("wheels", hashlib.sha256(repr(listing).encode()).hexdigest()[:16], wheel.name)
        with cache.locked(kept.parent.name):
            if not kept.exists():
                kept.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copy(wheel, kept.with_suffix(".part"))).replace(kept)
    return kept


def _build(source: Path, scratch: Path) -> Path:
    tree = source
    if source.is_dir():
        if not any((source / name).exists() for name in ("pyproject.toml", "setup.py")):
            raise DsroundtripError(f"{source} is not a source tree: it has no pyproject.toml or setup.py")

        def ignored(folder: str, names: list[str]) -> set[str]:
            return shutil.ignore_patterns(*_NOT_SOURCE)(folder, names) if Path(folder) == source else set()

        # In a copy, since a build leaves files in the tree, and reuses stale ones from its `build` folder.
        tree = Path(shutil.copytree(source, scratch / "tree", ignore=ignored, ignore_dangling_symlinks=True))
    uv.run(["build", "--wheel", "--out-dir", str(scratch / "out"), str(tree)], f"{source} cannot be built")
    return next((scratch / "out").glob("*.whl"))
