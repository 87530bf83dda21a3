"""Those of the user's uv settings that say where packages come from, and how to reach them.

The rest, such as overrides, constraints and `required-version`, is about the user's own project. It would change what
a cell holds or stop the run, so uv is never shown it.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import read_toml

Value: TypeAlias = "str | int | bool | list[Value] | Table"
Table: TypeAlias = dict[str, Value]

_ADDRESSES = ("index", "index-url", "extra-index-url", "find-links")
PLACES = (*_ADDRESSES, "no-index", "proxy-index", "torch-backend")
# How each name starts. A variable's is the same in capitals, after UV_.
_KEPT = (
    *PLACES,
    *("default-index", "keyring-provider", "credentials-dir", "auth-token", "api-key", "preview"),
    *("allow-insecure-host", "insecure-host", "trusted-host", "native-tls", "system-certs", "tls-", "cert"),
    *("offline", "http", "no-proxy", "request-timeout", "lock-timeout", "concurrent-"),
    *("git-lfs", "github-", "no-github-", "no-hf-token", "s3-", "gcs-", "azure-", "cuda-", "amd-gpu-"),
    *("cache-dir", "no-cache", "link-mode"),
    *("python-install-", "python-downloads", "python-preference", "python-search-path", "python-cache-dir"),
    *("managed-python", "no-managed-python", "astral-mirror-url"),
)


def variables() -> dict[str, str]:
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
