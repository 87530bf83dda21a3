from pathlib import Path
from typing import Unpack

import click

from dsroundtrip.cli import options


@click.command()
@click.option(
    "--minutes",
    type=click.FloatRange(min=0, min_open=True),
    default=5,
    show_default=True,
    metavar="N",
    help="How long to search.",
)
@options.seed
@options.subject
@options.like
@options.python
@options.baseline
def explore(minutes: float, out: Path, python: str | None, **given: Unpack[options.Shared]) -> int:
    """Search for faults that are not known yet.

    Each discovery is saved in DIR/cases, and `check --samples` replays it. Exits 1 on a discovery.
    """
    from dsroundtrip.cli import running
    from dsroundtrip.commands.explore import run_explore
    from dsroundtrip.commands.planning import plan_check
    from dsroundtrip.corpus import saved

    with running.progress() as shown:
        request = running.request("explore", shown, **given)
        folder = running.take(out, request)
        found = run_explore(plan_check(request, python), 60 * minutes)
    if found.cases:
        found.run.notes.append(f"Each discovery is saved in {out / 'cases'}. Replay one with `check --samples FILE`.")
    return running.finish(found.run, folder, {name: saved.dumps(case) for name, case in found.cases.items()})
