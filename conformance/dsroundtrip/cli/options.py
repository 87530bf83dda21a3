"""The options that several commands take."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class Shared(TypedDict, total=False):
    """What click makes of the options below. Each is a field of `commands.planning.RunOptions`."""

    adapters: Sequence[str]
    samples: Sequence[str]
    like: Sequence[str]
    pins: Sequence[str]
    as_of: str | None
    allow: Sequence[str]
    routes: Sequence[str]
    deadline: float | None
    seed: int | None
    examples: int | None
    families: Sequence[str]
    baseline: Path | None
    update: bool


FILE = click.Path(dir_okay=False, path_type=Path)
SECONDS = click.FloatRange(min=0, min_open=True, max=86_400)

out = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="dsroundtrip-report",
    show_default=True,
    metavar="DIR",
    help="Where the reports and scripts go.",
)
adapter = click.option(
    "--adapter",
    "adapters",
    multiple=True,
    metavar="A",
    help="What to write and read with: a built-in name such as parquet, or your FILE.py, FILE.py:object or "
    "module:object with write() and read(). Repeatable.",
)
samples = click.option(
    "--samples",
    multiple=True,
    metavar="FILE",
    help="Your samples, in place of the built-in ones: a file, a folder, a glob, FILE.py[:name] or module:name.",
)
like = click.option(
    "--like",
    multiple=True,
    metavar="FILE",
    help="Generate rows in the shape of these samples, in place of the built-in ones. FILE is as for --samples.",
)
pins = click.option(
    "--with",
    "pins",
    multiple=True,
    metavar="REQUIREMENT",
    help="Build an environment with this package, wheel or source tree.",
)


def _date(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value is None:
        return None
    from dsroundtrip.commands.settings import checked_date

    return checked_date(value, "--as-of") or "today"


as_of = click.option(
    "--as-of",
    callback=_date,
    metavar="DATE",
    help="Resolve what is not pinned exactly as of this date. `today` lifts the date of the settings or the matrix.",
)
python = click.option(
    "--python", metavar="PATH", help="Use this existing interpreter or virtual environment, unmodified."
)
allow = click.option(
    "--allow",
    multiple=True,
    metavar="NAME",
    help="Show these differences without failing on them: a severity such as converts, a kind such as dtype, or the "
    "id of a known fault.",
)
route = click.option(
    "--route",
    "routes",
    multiple=True,
    metavar="NAME",
    help="Only this way to write and read, such as numpy. `default` is a plain write and read. Repeatable.",
)
deadline = click.option(
    "--deadline",
    type=SECONDS,
    metavar="SECONDS",
    help="How long a write or a read may take before it counts as a hang.  [default: 10]",
)
seed = click.option("--seed", type=int, metavar="N", help="The seed of the newly generated examples.")
examples = click.option(
    "--examples",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many new examples to generate, beside the built-in ones. 0 for none.",
)
family = click.option(
    "--family",
    "families",
    multiple=True,
    metavar="PATTERN",
    help="Only these groups of built-in samples, such as 'ragged-*'. A pattern that starts with ! excludes.",
)
baseline = click.option(
    "--baseline", type=FILE, metavar="FILE", help="A file of the differences that you have accepted."
)
update = click.option("--update", is_flag=True, help="Accept this run's differences into the baseline.")


def subject(command: Command) -> Command:
    """What to check, and where the results go."""
    for option in (out, deadline, route, allow, as_of, pins, family, samples, adapter):
        command = option(command)
    return command
