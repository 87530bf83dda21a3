"""From requirements to the exact version of every package."""

import datetime as dt
import os
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from dsroundtrip.adapters.libraries import EXCLUDED
from dsroundtrip.core.files import cache_folder, write_atomically
from dsroundtrip.runtime.environments import cache, indexes, pin_check, uv
from dsroundtrip.runtime.environments.credentials import MASK, redact
from dsroundtrip.runtime.environments.requirements import is_branch, is_exact, name_of
from dsroundtrip_reports.scratch import Scratch

TORCH = "torch==2.13.0"
# Resolutions that were kept without this in their key may have been shaped by some project's uv settings.
_FORMAT = 2
_DATE_ADVICE = (
    "A date hides each file that is newer, or that has no upload time on its index, unless its package is pinned "
    "exactly. Pin that package with --with NAME==VERSION, or lift the date with --as-of today."
)


@dataclass(frozen=True)
class Needs:
    """What an environment is to hold. Each requirement applies to its Python, and may have a credential."""

    wanted: tuple[Requirement, ...]
    # On packages that are installed only if something needs them.
    limits: tuple[Requirement, ...]
    # The options of a requirements file, such as its indexes.
    places: tuple[str, ...]
    python: str
    as_of: str | None
    # An earlier resolution, whose versions are kept where they can be.
    preferred: str
    # For uv.
    options: tuple[str, ...]

    @property
    def default_limits(self) -> list[Requirement]:
        """Our own limit on torch. An excluded package that the user asks for has its own need of torch."""
        pins_torch = any(name_of(one) == "torch" and (one.specifier or one.url) for one in (*self.wanted, *self.limits))
        return [] if pins_torch or any(name_of(one) in EXCLUDED for one in self.wanted) else [Requirement(TORCH)]

    def unmet_by(self, found: dict[str, pin_check.Found]) -> list[str]:
        return pin_check.unmet_pins(found, self.wanted, [*self.default_limits, *self.limits])


def resolve(needs: Needs, failure: str) -> str:
    lines = [[os.path.expandvars(str(one)) for one in own] for own in (needs.wanted, needs.limits, needs.places)]
    # Without a date the answer can change, so it is kept for a day only.
    day = needs.as_of or dt.date.today()
    parts = (_FORMAT, lines, needs.python, day, needs.preferred, needs.options, indexes.settings())
    kept = cache_folder("resolutions", cache.key(*parts))
    if kept.exists() and not needs.unmet_by(pin_check.resolved(resolution := kept.read_text())):
        return resolution
    try:
        resolution = _compiled(needs, failure + (f" as of {needs.as_of}" if needs.as_of else ""))
    except uv.UvError as error:
        raise uv.UvError(f"{error}\n{_DATE_ADVICE}" if needs.as_of else str(error), error.said) from None
    # A branch may have moved by the next run.
    if redact(resolution) == resolution and not any(map(is_branch, needs.wanted)):
        write_atomically(kept, resolution)
    return resolution


def _compiled(needs: Needs, failure: str) -> str:
    places = [line for line in needs.places if line != "--pre"]
    files = {
        "--constraints": [*map(str, needs.default_limits), *places, *map(str, needs.limits)],
        "--excludes": [name for name in EXCLUDED if name not in map(name_of, needs.wanted)],
        "--output-file": [line for line in needs.preferred.splitlines() if MASK not in line and line[:1] != "-"],
    }
    arguments = ["pip", "compile", "-", "--python", needs.python, "--no-header", "--no-annotate", "--no-sources"]
    arguments += [*needs.options, *index_strategy("\n".join(places))]
    if "--pre" in needs.places:
        arguments.append("--prerelease=allow")
    if needs.as_of:
        arguments += ["--exclude-newer", f"{needs.as_of}T23:59:59Z"]
        # An exact pin needs no date, and its index may have no upload times, as that of the CPU torch may not.
        exact = {name_of(one) for one in (*needs.wanted, *needs.limits, *needs.default_limits) if is_exact(one)}
        arguments += [f"--exclude-newer-package={name}=false" for name in sorted(exact)]
    with Scratch() as scratch:
        for option, content in files.items():
            Path(scratch, option[2:]).write_text("\n".join(content) + "\n")
            arguments += [option, str(Path(scratch, option[2:]))]
        uv.run(arguments, failure, "\n".join([*map(str, needs.wanted), "numpy"]), "\n".join(files["--constraints"]))
        return "".join(f"{line}\n" for line in places) + Path(scratch, "output-file").read_text()


def index_strategy(requirements: str) -> list[str]:
    """A requirements file is written for pip, which searches every index that it names."""
    return ["--index-strategy", "unsafe-best-match"] if "--extra-index-url" in requirements else []
