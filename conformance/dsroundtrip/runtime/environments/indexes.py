"""The user's package indexes. uv does not read pip's variables, nor pip uv's, so each is told of the other's."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments import uv_settings
from dsroundtrip.runtime.environments.credentials import redact

_PLACES = ("UV_FIND_LINKS", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX")


def for_uv() -> dict[str, str]:
    variables = {name: value for name, value in uv_settings.variables().items() if value or name not in _PLACES}
    if links := variables.get("PIP_FIND_LINKS"):  # uv separates these with commas, and pip with spaces.
        places = re.split(r"[,\s]+", f"{links} {variables.get('UV_FIND_LINKS', '')}".strip())
        variables["UV_FIND_LINKS"] = ",".join(dict.fromkeys(places))
    if variables.get("PIP_EXTRA_INDEX_URL") and not variables.keys() & {"UV_INDEX", "UV_EXTRA_INDEX_URL"}:
        # pip searches every index. uv stops at the first that has the package, and its own users rely on that.
        variables.setdefault("UV_INDEX_STRATEGY", "unsafe-best-match")
    for name in ("INDEX_URL", "EXTRA_INDEX_URL"):
        if variables.get(f"PIP_{name}"):
            variables.setdefault(f"UV_{name}", variables[f"PIP_{name}"])
    return variables


def settings() -> list[str]:
    """What, beside the requirements, decides a resolution."""
    variables = for_uv()
    strategy = variables.get("UV_INDEX_STRATEGY", "").split()
    links, *others = (variables.get(name, "") for name in (*_PLACES, "UV_TORCH_BACKEND"))
    # Each project has its own ./wheels.
    links = ",".join(one if ":/" in one else os.path.join(os.getcwd(), one) for one in links.split(",") if one)
    return [links, *others, *strategy, *_in_files((*uv_settings.PLACES, "index-strategy"))]


def are_set() -> bool:
    """Whether the user has said where packages, or torch, come from."""
    names = (*_PLACES, "UV_PROXY_INDEX", "UV_TORCH_BACKEND")
    return any(map(for_uv().get, names)) or bool(_in_files(uv_settings.PLACES))


def _in_files(keys: tuple[str, ...]) -> list[str]:
    table = uv_settings.from_files()
    if isinstance(listed := table.get("index"), list):
        # An explicit index serves only the project's own `sources`.
        table["index"] = [one for one in listed if not _is_explicit(one)]
    tables = [one for one in (table, table.get("pip")) if isinstance(one, dict)]
    return [uv_settings.as_toml({key: one[key]}) for one in tables for key in keys if one.get(key)]


def _is_explicit(index: uv_settings.Value) -> bool:
    return isinstance(index, dict) and bool(index.get("explicit")) and not index.get("default")


def _for_pip() -> dict[str, str]:
    """The places where uv will look."""
    variables = for_uv()
    links, old_default, old_extra, default, extra = (variables.get(name, "") for name in _PLACES)
    filed = _places_in_files()
    places = {
        "PIP_FIND_LINKS": " ".join([*filter(None, links.split(",")), *filed.links]),
        "PIP_INDEX_URL": _address(default or old_default or next(iter(filed.defaults), "")),
        "PIP_EXTRA_INDEX_URL": " ".join(map(_address, [*extra.split(), *old_extra.split(), *filed.extras])),
    }
    return variables | {name: value for name, value in places.items() if value}


class _Places(NamedTuple):
    """Each index as a variable would give it: URL or NAME=URL."""

    links: list[str]
    defaults: list[str]
    extras: list[str]


def _places_in_files() -> _Places:
    table, places = uv_settings.from_files(), _Places([], [], [])
    for index in _items(table.get("index")):
        if not isinstance(index, dict) or _is_explicit(index):
            continue
        if index.get("format") == "flat":
            places.links.append(_url(index.get("url", "")))
        else:
            name = f"{index['name']}=" if "name" in index else ""
            (places.defaults if index.get("default") else places.extras).append(name + _url(index.get("url", "")))
    for own in (table.get("pip"), table):
        if isinstance(own, dict):
            places.links.extend(map(_url, _items(own.get("find-links"))))
            places.defaults.extend(map(_url, _items(own.get("index-url"))))
            places.extras.extend(map(_url, _items(own.get("extra-index-url"))))
    return places


def _items(value: "uv_settings.Value | None") -> list[uv_settings.Value]:
    return value if isinstance(value, list) else [value] if value else []


def _url(address: uv_settings.Value) -> str:
    """pip splits its variables at spaces, which a path may hold."""
    return str(address) if ":/" in str(address) else Path(str(address)).absolute().as_uri()


def _address(index: str) -> str:
    """uv's index may be NAME=URL, with its login in variables of that name."""
    named = re.fullmatch(r"([\w.-]+)=(.+)", index)
    if named is None:
        return index
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", named[1]).upper()
    login = ":".join(quote(os.environ.get(f"{prefix}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD"))
    return named[2] if login == ":" else named[2].replace("://", f"://{login}@", 1)


def releases(package: str) -> list[Version]:
    """Every release on the user's index, oldest first, whether or not it can be installed here."""
    command = [sys.executable, "-m", "pip", "index", "versions", "-vv", "--ignore-requires-python", package]
    variables = _for_pip() | {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_QUIET": "0", "PIP_NO_CACHE_DIR": "1"}
    done = subprocess.run(
        command, env=variables, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL
    )
    versions = set()
    for text in "".join(re.findall(r"^Available versions: (.+)$", done.stdout, re.MULTILINE)).split(", "):
        with suppress(InvalidVersion):
            versions.add(Version(text))
    # pip's list leaves out a release whose wheels are all for other Pythons or platforms. Only its log names them.
    for file in re.findall(r"none of the wheel's tags .*?/([^/\s]+\.whl)", done.stdout):
        with suppress(InvalidWheelFilename, InvalidVersion):
            name, version, *_ = parse_wheel_filename(unquote(file))
            if name == canonicalize_name(package) and not version.is_prerelease:
                versions.add(version)
    if not versions:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise DsroundtripError(redact(f"the package index lists no release of {package!r}: {last_line}"))
    return sorted({Version(version.public) for version in versions})
