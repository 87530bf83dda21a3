"""The one engine behind the CLI, the Python API and nox: a `Plan` goes in, and a run record comes out.

Start at a command's own module: `conformance` (check and matrix), `bump`, `sweep`, `explore` or `reproduce`.
They share these steps, in this order:

    examples   chooses the corpus or loads the user's samples
    targets    pairs each adapter with a set of versions
    session    runs jobs on warm workers
    survey     makes one job for each family and target, which goes through:
      examine    runs its cases, and confirms what an `expectation` finds surprising
      witness    shrinks one case for each kind of difference
      findings   drafts the finding, with its `wording` and its script
    recorder   collects the run record

`gating` adds a baseline, `audit` the catalogue's checks, `cross` the reads of other cells' data, and `versus` the
comparison of two versions.
"""
