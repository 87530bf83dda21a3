import json
from pathlib import Path
from typing import Unpack

import click

from dsroundtrip.cli import options


@click.command()
@click.option("--matrix", "file", type=options.FILE, metavar="FILE", help="Your own matrix, in place of the default.")
@click.option("--cell", "names", multiple=True, metavar="NAME", help="Run this cell only.")
@click.option("--quick", is_flag=True, help="Only the newest cells, and one example of each family.")
@click.option("--full", is_flag=True, help="Also the cells marked full_only.")
@click.option("--no-cross", is_flag=True, help="Do not read what other cells wrote, which needs their environments.")
@click.option("--list", "listing", is_flag=True, help="List the cells, and run nothing.")
@click.option("--json", "as_json", is_flag=True, help="With --list: a JSON list of their names.")
@options.adapter
@options.family
@options.route
@options.allow
@options.as_of
@options.baseline
@options.update
@options.examples
@options.seed
@options.deadline
@options.out
def matrix(
    file: Path | None,
    names: tuple[str, ...],
    quick: bool,
    full: bool,
    no_cross: bool,
    listing: bool,
    as_json: bool,
    out: Path,
    **given: Unpack[options.Shared],
) -> int:
    """Check several sets of library versions, and fail if a result has changed.

    Each set of versions is a cell, with an environment of its own. The baseline is the file of accepted results.
    """
    from dsroundtrip.cli import running
    from dsroundtrip.commands.conformance import run_conformance
    from dsroundtrip.commands.planning import plan_matrix
    from dsroundtrip.commands.settings import load_matrix
    from dsroundtrip.engine.plan import Progress

    if as_json and not listing:
        raise click.UsageError("--json goes with --list")
    settings = load_matrix(file) if file else None
    if listing:
        cells = plan_matrix(running.request("matrix", Progress(), settings, **given), names, quick, full, False).cells
        lines = [f"{cell.name:32} {' '.join(cell.requirements)}" for cell in cells]
        click.echo(json.dumps([cell.name for cell in cells]) if as_json else "\n".join(lines))
        return 0
    with running.progress() as shown:
        request = running.request("matrix", shown, settings, **given)
        folder = running.take(out, request)
        run = run_conformance(plan_matrix(request, names, quick, full, not no_cross))
    return running.finish(run, folder)
