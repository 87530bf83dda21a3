"""One real uv environment for each cell, cached per user and keyed by what it resolves to."""

import ast
import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dsroundtrip.environments import cache, indexes, requirements, uv
from dsroundtrip.environments.credentials import MASK, redact
from dsroundtrip.environments.resolving import index_strategy, resolve
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import write_atomically

_ABOUT = "import sys; print(); print(ascii([list(sys.version_info[:3]), sys.path]))"
_NAME_AND_VERSION = [re.compile(rf"^{field}: *(\S+)", re.MULTILINE | re.IGNORECASE) for field in ("Name", "Version")]


@dataclass(frozen=True)
class CellSpec:
    name: str
    requirements: tuple[str, ...] = ()
    # A version such as "3.9". None is the host's.
    python: str | None = None
    # Resolve what is not pinned exactly as of this date. None takes the newest releases.
    as_of: str | None = None
    # An existing interpreter, which is used as it is and never modified.
    interpreter: Path | None = None
    # Only `matrix --full` runs it; `matrix --quick` runs it.
    full_only: bool = False
    quick: bool = False
    # Lines of a requirements file: limits on packages that are installed only if something needs them, and indexes.
    constraints: tuple[str, ...] = field(default=(), repr=False)
    # The requirements that came with a credential, as they were given. Only `prepare` may read them.
    _private: tuple[str, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        private = [text for text in self.requirements if redact(text) != text]
        object.__setattr__(self, "_private", (*self._private, *private))
        object.__setattr__(self, "requirements", tuple(map(redact, self.requirements)))


@dataclass(frozen=True, eq=False)
class Environment:
    spec: CellSpec
    interpreter: Path
    python: str
    packages: dict[str, str]
    # The resolved pins of a built environment. Like all else here, they hold no credential.
    resolution: str = ""
    # The requirements as they were resolved, with any source tree as its cached wheel.
    requirements: tuple[Requirement, ...] = ()
    # Of each of its packages.
    distributions: Mapping[str, importlib.metadata.Distribution] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.spec.name

    def identity(self, package: str) -> str:
        """The version, and the origin where a version alone does not tell the code."""
        urls = [item.url for item in self.requirements if item.url and requirements.name_of(item) == package]
        # What is hidden of a query may be what picks the file, so such a URL is no evidence that two cells agree.
        cell = [self.name for url in urls if MASK in url.partition("?")[2]]
        return " ".join([self.packages[package], *(url.split("/wheels/")[-1] for url in urls), *cell])


def prepare(spec: CellSpec, say: Callable[[str], None], like: Environment | None = None) -> Environment:
    """With `like`, keep that environment's versions wherever the requirements allow."""
    if spec.interpreter is not None:
        return _inspected(spec, spec.interpreter)
    wanted = _with_credentials(spec)
    python = _find_python(spec.python)
    failure = f"{' '.join(spec.requirements)} cannot be resolved"
    resolution = resolve(wanted, python, spec.as_of, _kept(like, spec) if like else "", failure, spec.constraints)
    # Two indexes can hold different code under one name and version.
    folder = cache.folder("environments", cache.key(resolution, python, indexes.settings()))
    interpreter = folder / "bin" / "python"
    with cache.locked(folder.name):
        if not ((folder / cache.READY).exists() and interpreter.exists()):
            say(f"Building the environment for {spec.name}")
            if re.search(r"^(nvidia-|cuda-)", resolution, re.MULTILINE):
                say("This downloads several GB of CUDA packages. To avoid that, set UV_TORCH_BACKEND=cpu.")
            shutil.rmtree(folder, ignore_errors=True)
            uv.run(
                ["venv", "--no-project", "--python", python, str(folder)], f"{spec.name}: no environment can be made"
            )
            _install(resolution, folder, f"{spec.name}: its packages cannot be installed")
            write_atomically(folder / cache.READY, " ".join(spec.requirements))
    return _inspected(spec, interpreter, redact(resolution), tuple(Requirement(redact(str(item))) for item in wanted))


def _kept(like: Environment, spec: CellSpec) -> str:
    """Its pins, but for the packages that the two ask for differently: a lifted cap must take the newer release."""
    before, after = ({*one.requirements, *one.constraints} for one in (like.spec, spec))
    moved = {_leading_name(line) for line in before ^ after}
    return "".join(line for line in like.resolution.splitlines(keepends=True) if _leading_name(line) not in moved)


def _leading_name(line: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", line, maxsplit=1)[0])


def _with_credentials(spec: CellSpec) -> tuple[Requirement, ...]:
    given = {redact(text): text for text in spec._private}
    wanted = tuple(requirements.parse(given.get(text, text)) for text in spec.requirements)
    for item in wanted:
        if MASK in (item.url or ""):
            raise DsroundtripError(
                f"{redact(str(item))} needs its credential again, since dsroundtrip keeps none. Give the requirement "
                f"with the credential in place of {MASK}; `repro` takes it as --with '{item.name} @ URL'."
            )
    return wanted


def _install(resolution: str, folder: Path, failure: str) -> None:
    install = ["pip", "install", "--no-deps", "--python", str(folder / "bin" / "python"), "--requirements", "-"]
    try:
        uv.run([*install, *index_strategy(resolution)], failure, resolution)
    finally:
        for origin in folder.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
            if (text := origin.read_text(encoding="utf-8")) != redact(text):
                write_atomically(origin, redact(text))


def _find_python(version: str | None) -> str:
    if version is None or version == "{}.{}".format(*sys.version_info):
        return os.path.realpath(sys.executable)
    # uv sees only pyenv's shims, which refuse a version that is not the active one.
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    for found in sorted(pyenv.glob(f"{version}.*/bin/python")):
        return str(found)
    missing = (
        f"Python {version} is needed, and was not found. Install it, for example with `uv python install {version}`"
    )
    return uv.run(["python", "find", "--no-project", "--system", version], missing).strip()


def inherited_variables(built: bool) -> dict[str, str]:
    """The host's variables, less those that would show its packages to a built environment."""
    variables = dict(os.environ)
    search_path = variables.pop("PYTHONPATH", "")
    if search_path and not built:  # A worker has a working directory of its own.
        variables["PYTHONPATH"] = os.pathsep.join(os.path.abspath(path) for path in search_path.split(os.pathsep))
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # It doubles the time that imports take.
    return variables


def _inspected(
    spec: CellSpec, interpreter: Path, resolution: str = "", wanted: tuple[Requirement, ...] = ()
) -> Environment:
    try:
        done = subprocess.run(
            [interpreter, "-B", "-c", _ABOUT],
            env=inherited_variables(bool(resolution)),
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        version, path = ast.literal_eval(done.stdout.splitlines()[-1].decode())
        packages, distributions = packages_in(list(filter(None, path)))
    except (OSError, ValueError, TypeError, SyntaxError, IndexError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it did not answer as Python 3.9 or later does"
        raise DsroundtripError(f"{interpreter} cannot be used as a Python interpreter: {cause}") from None
    python = ".".join(map(str, version))
    if version < [3, 9]:
        raise DsroundtripError(f"{interpreter} is Python {python}, and a cell needs 3.9 or later")
    if "numpy" not in packages:
        raise DsroundtripError(f"{interpreter} has no numpy, which a cell needs. Install it there, or use --with.")
    return Environment(spec, interpreter, python, packages, resolution, wanted, distributions)


def packages_in(path: list[str]) -> tuple[dict[str, str], dict[str, importlib.metadata.Distribution]]:
    """Their versions, and themselves. `Distribution.name` parses a whole description, which is ten times as slow."""
    versions, distributions = {}, {}
    for one in importlib.metadata.distributions(path=path):
        text = one.read_text("METADATA") or one.read_text("PKG-INFO") or one.read_text("") or ""
        name, version = (pattern.search(text) for pattern in _NAME_AND_VERSION)
        if name and version and (package := str(canonicalize_name(name[1]))) not in versions:
            versions[package], distributions[package] = version[1], one
    return versions, distributions
