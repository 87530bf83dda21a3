from pathlib import Path

import click

from dsroundtrip.cli import options
from dsroundtrip.errors import DsroundtripError


@click.command()
@click.argument("records", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="RUN.json...")
@click.option("--whole-matrix", is_flag=True, help="Fail unless the records cover every cell of their matrix.")
@click.option("--published", type=options.FILE, metavar="FILE", help="Fail unless this table shows the merged results.")
@options.out
def report(records: tuple[Path, ...], whole_matrix: bool, published: Path | None, out: Path) -> int:
    """Render run records again, merging several into one. Exits as the merged run would."""
    from dsroundtrip.cli import running
    from dsroundtrip.commands import table
    from dsroundtrip_reports.merge import merge
    from dsroundtrip_reports.storage import RecordError, load

    try:
        run = merge([load(path / "run.json" if path.is_dir() else path) for path in records])
    except RecordError as error:
        raise DsroundtripError(str(error)) from None
    missing = [name for name in run.matrix_cells if name not in {cell.name for cell in run.cells}]
    if whole_matrix and (missing or not run.matrix_cells):
        run.complete = False
        run.errors.append(f"There is no record of {', '.join(missing) or 'a matrix'}.")
    elif published is not None:
        table.keep_current(run, published, update=False)
    return running.finish(run, out)
