"""Spares a new environment from compiling what another has compiled, which for torch alone takes ten seconds.

uv links one file into every environment that holds it. Bytecode is shared only where the source is that very file.
"""

import contextlib
import os
import sysconfig
from pathlib import Path

from dsroundtrip.core.files import cache_folder
from dsroundtrip.runtime.environments.building import Environment

_SITE = "lib/python*/site-packages"
_BORROWED = "bytecode-borrowed"


def borrow_bytecode(environment: Environment) -> None:
    """Call it before each use. It acts before the first, by when a matrix's earlier cells have compiled theirs."""
    folder = environment.interpreter.parent.parent
    if not environment.resolution or (folder / _BORROWED).exists():
        return
    with contextlib.suppress(OSError):
        (folder / _BORROWED).touch()
        borrow_for(folder)


def borrow_for(folder: Path) -> None:
    """For any virtual environment, from the cells and from the environment that is running."""
    lenders = [Path(sysconfig.get_path("purelib")), *cache_folder("environments").glob(f"*/{_SITE}")]
    for first in folder.glob(f"{_SITE}/*/__init__.py"):
        package = first.parent
        twins = (lender / package.name for lender in lenders if lender != package.parent)
        used = (one for one in twins if (one / "__pycache__").is_dir() and _are_one(one / first.name, first))
        if twin := next(used, None):
            _link(twin, package)


def _link(lender: Path, package: Path) -> None:
    for compiled in lender.rglob("__pycache__/*.pyc"):
        own = package / compiled.relative_to(lender)
        source = f"{compiled.name.partition('.')[0]}.py"
        if _are_one(compiled.parents[1] / source, own.parents[1] / source):
            own.parent.mkdir(exist_ok=True)
            with contextlib.suppress(OSError):
                os.link(compiled, own)


def _are_one(file: Path, other: Path) -> bool:
    return file.exists() and other.exists() and file.samefile(other)
