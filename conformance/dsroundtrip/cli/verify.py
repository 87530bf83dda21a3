from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import click

from dsroundtrip.cli import options


@click.command()
@click.argument("dataset")
@click.option("--against", metavar="SOURCE", help="The rows that the dataset should hold, or its FILE.seal.")
@click.option("--split", metavar="NAME", help="Read this split, on each side that has splits.")
@click.option("--key", metavar="FIELD", help="Pair rows by this field, in place of their position.")
@click.option("--unordered", is_flag=True, help="Pair rows by their content, in any order.")
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave this field out on both sides. Repeatable.")
@click.option(
    "--tolerance",
    multiple=True,
    metavar="FIELD=RELATIVE",
    help="Let this field's floats move by this share of their value, such as 1e-3 for float16. Repeatable.",
)
@click.option(
    "--vocab-size", type=click.IntRange(min=1), metavar="N", help="Find token ids that are not from 0 to N - 1."
)
@click.option(
    "--block-size",
    type=click.IntRange(min=1),
    metavar="N",
    help="Count the tokens that litdata's TokensLoader(block_size=N) never serves.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Also check what a training job's litdata cache in this folder would serve.",
)
@click.option("--adapter", metavar="A", help="Open the dataset with this adapter's read(path).")
@options.pins
@options.python
@options.as_of
@options.allow
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, whose workers share the files.")
@click.option(
    "--deadline",
    type=options.SECONDS,
    metavar="SECONDS",
    help="How long reading a batch of rows may take before it counts as a hang.  [default: 30]",
)
@options.out
def verify(
    dataset: str,
    against: str | None,
    split: str | None,
    key: str | None,
    unordered: bool,
    ignore: Sequence[str],
    tolerance: Sequence[str],
    vocab_size: int | None,
    block_size: int | None,
    cache: Path | None,
    adapter: str | None,
    python: str | None,
    scheduler: str | None,
    out: Path,
    **given: Unpack[options.Shared],
) -> int:
    """Is a dataset that I already have intact, and which rows are not?

    DATASET and SOURCE are each a file, a folder or a glob, here or at an s3://, gs://, az:// or hf:// URL: Parquet,
    Arrow, JSON, CSV, litdata, Hugging Face, Delta, Lance, WebDataset, MDS, numpy, a token cache, or images and sound.
    Or they are FILE.py[:name] or module:name. Neither is written to.
    """
    from dsroundtrip.cli import running
    from dsroundtrip.commands.intended import typed_tolerances
    from dsroundtrip.commands.verify import VerifyOptions, run_verify

    given["adapters"] = [adapter] if adapter else []
    with running.progress() as shown:
        request = running.request("verify", shown, **given)
        asked = VerifyOptions(
            dataset,
            against,
            key=key,
            unordered=unordered,
            python=python,
            scheduler=scheduler,
            out=out,
            split=split,
            ignore=ignore,
            tolerance=typed_tolerances(tolerance),
            vocab_size=vocab_size,
            block_size=block_size,
            cache=cache,
        )
        run = run_verify(request, asked)
    return running.show(run, out)
