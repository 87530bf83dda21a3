"""From requirements to the exact version of every package."""

import datetime as dt
import tempfile
from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement

from dsroundtrip.environments import cache, indexes, uv
from dsroundtrip.environments.credentials import MASK, redact
from dsroundtrip.environments.requirements import is_exact, name_of
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.files import write_atomically
from dsroundtrip.libraries import EXCLUDED

TORCH = "torch==2.13.0"
_DATE_ADVICE = (
    "A date hides each file that is newer, or that has no upload time on its index, unless its package is pinned "
    "exactly. Pin that package with --with NAME==VERSION, or lift the date with --as-of today."
)


def resolve(
    wanted: Sequence[Requirement],
    python: str,
    as_of: str | None,
    preferred: str,
    failure: str,
    constraints: Sequence[str] = (),
) -> str:
    """`preferred` is an earlier resolution, whose versions are kept where they can be."""
    lines = [*map(str, wanted), "numpy"]
    # Without a date the answer can change, so it is kept for a day only.
    kept = cache.folder(
        "resolutions",
        cache.key(
            [*lines, *(f"-c {line}" for line in constraints)],
            python,
            as_of or dt.date.today(),
            preferred,
            indexes.settings(),
        ),
    )
    if kept.exists():
        return kept.read_text()
    named = {name_of(item): item for item in wanted}
    places = [line for line in constraints if line.startswith("-")]
    limits = [Requirement(line) for line in constraints if line not in places]
    pins_torch = any(name_of(item) == "torch" and (item.specifier or item.url) for item in (*wanted, *limits))
    # An excluded package that the user asks for has its own need of torch.
    held = [] if pins_torch or named.keys() & EXCLUDED else [TORCH]
    options = {
        "--constraints": [*held, *constraints],
        "--excludes": [name for name in EXCLUDED if name not in named],
        "--output-file": [line for line in preferred.splitlines() if MASK not in line and line[:1] != "-"],
    }
    arguments = ["pip", "compile", "-", "--python", python, "--no-header", "--no-annotate", "--no-sources"]
    arguments += index_strategy("\n".join(places))
    if as_of:
        arguments += ["--exclude-newer", f"{as_of}T23:59:59Z"]
        # An exact pin needs no date, and its index may have no upload times, as that of the CPU torch may not.
        exact = {name_of(item) for item in (*wanted, *limits, *map(Requirement, held)) if is_exact(item)}
        arguments += [f"--exclude-newer-package={name}=false" for name in sorted(exact)]
    with tempfile.TemporaryDirectory() as scratch:
        for option, content in options.items():
            Path(scratch, option[2:]).write_text("\n".join(content) + "\n")
            arguments += [option, str(Path(scratch, option[2:]))]
        try:
            uv.run(arguments, failure + (f" as of {as_of}" if as_of else ""), "\n".join(lines))
        except DsroundtripError as error:
            raise DsroundtripError(f"{error}\n{_DATE_ADVICE}" if as_of else str(error)) from None
        resolution = "".join(f"{line}\n" for line in places) + Path(scratch, "output-file").read_text()
    if redact(resolution) == resolution:
        write_atomically(kept, resolution)
    return resolution


def index_strategy(requirements: str) -> list[str]:
    """A requirements file is written for pip, which searches every index that it names."""
    return ["--index-strategy", "unsafe-best-match"] if "--extra-index-url" in requirements else []
