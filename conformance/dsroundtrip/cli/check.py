from pathlib import Path
from typing import Unpack

import click

from dsroundtrip.cli import options


@click.command()
@options.subject
@options.like
@options.python
@options.baseline
@options.update
@options.examples
@options.seed
def check(out: Path, python: str | None, **given: Unpack[options.Shared]) -> int:
    """Write samples, read them back, and report what changed.

    Without --with or --python, that is the environment dsroundtrip is installed in.
    """
    from dsroundtrip.cli import running
    from dsroundtrip.commands.conformance import run_conformance
    from dsroundtrip.commands.planning import plan_check

    with running.progress() as shown:
        request = running.request("check", shown, **given)
        folder = running.take(out, request)
        run = run_conformance(plan_check(request, python))
    return running.finish(run, folder)
