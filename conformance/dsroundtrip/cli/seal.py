from typing import Unpack

import click

from dsroundtrip.cli import options


@click.command()
@click.argument("dataset")
@click.argument("file", metavar="FILE.seal")
@click.option("--split", metavar="NAME", help="Seal this split.")
@options.pins
@options.python
@options.as_of
@click.option(
    "--allow", multiple=True, metavar="KIND", help="Seal it even if shards are copies (extra) or absent (lost)."
)
@click.option(
    "--deadline",
    type=options.SECONDS,
    metavar="SECONDS",
    help="How long reading a batch of rows may take before it counts as a hang.  [default: 30]",
)
def seal(dataset: str, file: str, split: str | None, python: str | None, **given: Unpack[options.Shared]) -> int:
    """Write down a hash of each row and file, to verify copies against later.

    DATASET is anything that `verify` reads. Then `verify COPY --against FILE.seal` names a copy's damaged rows and
    files, with no need of the source.
    """
    from dsroundtrip.cli import running
    from dsroundtrip.commands.seal import run_seal

    with running.progress() as shown:
        run = run_seal(running.request("seal", shown, **given), dataset, file, split, python)
    return running.show(run, None)
