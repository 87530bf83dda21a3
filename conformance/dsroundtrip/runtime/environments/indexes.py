"""The user's settings that say where packages come from, and how to reach them.

uv does not read pip's variables, nor pip uv's, so each is told of the other's. The rest of the user's uv settings, such
as overrides, constraints and `required-version`, is about their own project. It would change what a cell holds or stop
the run, so uv is never shown it.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import quote, unquote

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import read_toml
from dsroundtrip.runtime.environments.credentials import redact

Value: TypeAlias = "str | int | bool | list[Value] | Table"
Table: TypeAlias = dict[str, Value]

_ADDRESSES = ("index", "index-url", "extra-index-url", "find-links")
_PLACE_KEYS = (*_ADDRESSES, "no-index", "proxy-index", "torch-backend")
# How each name starts. A variable's is the same in capitals, after UV_.
_KEPT = (
    *_PLACE_KEYS,
    *("default-index", "keyring-provider", "credentials-dir", "auth-token", "api-key", "preview"),
    *("allow-insecure-host", "insecure-host", "trusted-host", "native-tls", "system-certs", "tls-", "cert"),
    *("offline", "http", "no-proxy", "request-timeout", "lock-timeout", "concurrent-"),
    *("git-lfs", "github-", "no-github-", "no-hf-token", "s3-", "gcs-", "azure-", "cuda-", "amd-gpu-"),
    *("cache-dir", "no-cache", "link-mode"),
    *("python-install-", "python-downloads", "python-preference", "python-search-path", "python-cache-dir"),
    *("managed-python", "no-managed-python", "astral-mirror-url"),
)
_PLACE_VARIABLES = ("UV_FIND_LINKS", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX")


def _kept_variables() -> dict[str, str]:
    """The whole environment, but for uv's other variables."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("UV_") or name[3:].lower().replace("_", "-").startswith(_KEPT)
    }


def from_files() -> Table:
    """Of the files that uv would read here, merged as it merges them."""
    merged: Table = {}
    for file in _files():
        merged = _merged(merged, _kept(_table(file), file.parent))
    return merged


def as_toml(table: Table) -> str:
    return "".join(f"{json.dumps(key)} = {_inline(value)}\n" for key, value in table.items())


def _inline(value: Value) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _files() -> list[Path]:
    """The project's, the user's and the system's."""
    if given := os.environ.get("UV_CONFIG_FILE"):
        return [Path(given).absolute()]
    if _is_on("UV_NO_CONFIG"):
        return []
    start = _project_root()
    project = [folder / name for folder in (start, *start.parents) for name in ("uv.toml", "pyproject.toml")]
    user = [Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv", "uv.toml")]
    shared = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    system = [] if _is_on("UV_NO_SYSTEM_CONFIG") else [Path(folder, "uv", "uv.toml") for folder in shared]
    return [found for files in (project, user, system) if (found := next(filter(_has_settings, files), None))]


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "t", "yes", "y", "on")


def _project_root() -> Path:
    """A member of a workspace has the settings of its root."""
    start = Path(os.environ.get("UV_WORKING_DIR", ""), os.environ.get("UV_PROJECT", "")).resolve()
    projects = [folder for folder in (start, *start.parents) if os.path.isfile(folder / "pyproject.toml")]
    for root in projects[1:2]:
        workspace = _table(root / "pyproject.toml").get("workspace")
        if _lists(workspace, "members", root, projects[0]) and not _lists(workspace, "exclude", root, projects[0]):
            return root
    return projects[0] if projects else start


def _lists(workspace: "Value | None", key: str, root: Path, project: Path) -> bool:
    patterns = workspace.get(key) if isinstance(workspace, dict) else None
    return isinstance(patterns, list) and any(project.match(str(root / str(one))) for one in patterns)


def _has_settings(file: Path) -> bool:
    return os.path.isfile(file) and (file.name == "uv.toml" or bool(_table(file)))


def _table(file: Path) -> Table:
    if file.name != "pyproject.toml":
        return read_toml(file)
    with suppress(DsroundtripError, KeyError, TypeError, ValueError):  # uv passes over a broken one too.
        return dict(read_toml(file)["tool"]["uv"])
    return {}


def _kept(table: Table, folder: Path) -> Table:
    kept = {
        key: _anchored(value, folder) if key in _ADDRESSES else value
        for key, value in table.items()
        if key.startswith(_KEPT)
    }
    if isinstance(pip := table.get("pip"), dict):
        kept["pip"] = _kept(pip, folder)
    return kept


def _anchored(address: Value, folder: Path) -> Value:
    """A path starts from the folder of its file."""
    if isinstance(address, list):
        return [_anchored(one, folder) for one in address]
    if isinstance(address, dict):
        own = {key: value for key, value in address.items() if key != "exclude-newer"}
        return {key: _anchored(value, folder) if key == "url" else value for key, value in own.items()}
    return str(folder / address) if isinstance(address, str) and ":/" not in address else address


def _merged(first: Table, second: Table) -> Table:
    merged = second | first
    for key in first.keys() & second.keys():
        one, other = first[key], second[key]
        if isinstance(one, dict) and isinstance(other, dict):
            merged[key] = _merged(one, other)
        elif isinstance(one, list) and isinstance(other, list):
            merged[key] = [*one, *(item for item in other if not any(_displaces(own, item) for own in one))]
    return merged


def _displaces(index: Value, later: Value) -> bool:
    """One file may not name two indexes alike, nor have two defaults."""
    if not (isinstance(index, dict) and isinstance(later, dict)):
        return False
    return any(index.get(key) and index[key] == later.get(key) for key in ("name", "default"))


def for_uv() -> dict[str, str]:
    variables = {name: value for name, value in _kept_variables().items() if value or name not in _PLACE_VARIABLES}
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
    links, *others = (variables.get(name, "") for name in (*_PLACE_VARIABLES, "UV_TORCH_BACKEND"))
    # Each project has its own ./wheels.
    links = ",".join(one if ":/" in one else os.path.join(os.getcwd(), one) for one in links.split(",") if one)
    return [links, *others, *strategy, *_in_files((*_PLACE_KEYS, "index-strategy"))]


def are_set() -> bool:
    """Whether the user has said where packages, or torch, come from."""
    names = (*_PLACE_VARIABLES, "UV_PROXY_INDEX", "UV_TORCH_BACKEND")
    return any(map(for_uv().get, names)) or bool(_in_files(_PLACE_KEYS))


def _in_files(keys: tuple[str, ...]) -> list[str]:
    table = from_files()
    if isinstance(listed := table.get("index"), list):
        # An explicit index serves only the project's own `sources`.
        table["index"] = [one for one in listed if not _is_explicit(one)]
    tables = [one for one in (table, table.get("pip")) if isinstance(one, dict)]
    return [as_toml({key: one[key]}) for one in tables for key in keys if one.get(key)]


def _is_explicit(index: Value) -> bool:
    return isinstance(index, dict) and bool(index.get("explicit")) and not index.get("default")


def _for_pip() -> dict[str, str]:
    """The places where uv will look."""
    variables = for_uv()
    links, old_default, old_extra, default, extra = (variables.get(name, "") for name in _PLACE_VARIABLES)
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
    table, places = from_files(), _Places([], [], [])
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


def _items(value: "Value | None") -> list[Value]:
    return value if isinstance(value, list) else [value] if value else []


def _url(address: Value) -> str:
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
