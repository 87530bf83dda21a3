from pathlib import Path

import click

from dsroundtrip.cli import options


@click.command()
@click.argument("name", required=False, metavar="[ID]")
@options.out
def repro(name: str | None, out: Path) -> int:
    """List the regression catalogue, or reproduce one fault.

    ID is a regression, or a finding of the last run in DIR. Exits 0 when it behaves as recorded.
    """
    from dsroundtrip.cli import repro_output
    from dsroundtrip.known import catalogue

    if name is None:
        return repro_output.catalogue_list()
    if name in catalogue.entries():
        return repro_output.regression(catalogue.entries()[name], out)
    return repro_output.finding(name, out)
