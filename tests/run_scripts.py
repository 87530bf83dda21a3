"""Runs a run's standalone scripts in their cells, and fails unless each shows its fault.

    python tests/run_scripts.py RUN.json [--all]

Without --all it takes one script for each adapter, kind and regression. A cell imports its libraries once and forks
for each script, since the imports would take a hundred times as long as the scripts.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dsroundtrip.commands.reproduce import environment_of
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.scripts.compose import FAULT_LINE
from dsroundtrip.runtime.processes.worker import cell_variables
from dsroundtrip_reports.storage import load

FORK_EACH = """
import contextlib, gc, importlib, json, os, runpy, signal, sys
gc.disable()
for name in ("numpy", "torch", "pyarrow.parquet", "pyarrow.dataset", "pandas", "polars", "litdata", "datasets"):
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
gc.freeze()
gc.enable()
statuses, running = {}, {}

def collect():
    pid, status = os.wait()
    if pid in running:
        statuses[running.pop(pid)] = os.waitstatus_to_exitcode(status)

for script in json.load(sys.stdin):
    pid = os.fork()
    if pid == 0:
        output = os.open(script + ".out", os.O_WRONLY | os.O_CREAT)
        os.dup2(output, 1), os.dup2(output, 2)
        signal.alarm(200)
        sys.argv = [script]
        status = 0
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit as ending:
            status = ending.code
        except BaseException:
            sys.excepthook(*sys.exc_info())
            status = 70
        sys.stdout.flush()
        os._exit(status)
    running[pid] = script
    while len(running) >= 3:
        collect()
while running:
    collect()
print(json.dumps(statuses), flush=True)
os._exit(0)
"""


def failures_in(cell, scripts):
    """The output of each script that does not show its fault."""
    environment = environment_of(cell, Progress())
    with tempfile.TemporaryDirectory(prefix="dsrt-") as folder:
        files = {name: Path(folder, f"{name}.py") for name in scripts}
        for name, file in files.items():
            file.write_text(scripts[name], encoding="utf-8")
        done = subprocess.run(
            [environment.interpreter, "-c", FORK_EACH],
            input=json.dumps([str(file) for file in files.values()]),
            cwd=folder,
            env=cell_variables(environment, Path(folder)),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        statuses = json.loads(done.stdout.splitlines()[-1])
        outputs = {name: Path(f"{file}.out").read_text(errors="replace") for name, file in files.items()}
    return {
        name: output
        for name, output in outputs.items()
        if statuses[str(files[name])] != 1 or FAULT_LINE not in output.splitlines()
    }


def main(record, *options):
    run = load(Path(record))
    # Keyed so that later cells, which are the newer ones, take the place of earlier ones.
    chosen = {
        (found.id if "--all" in options else (found.adapter, found.kind, found.regression)): found
        for found in run.findings
    }
    by_cell = defaultdict(dict)
    for found in chosen.values():
        by_cell[found.cell][found.id] = run.scripts[found.id]
    cells = [cell for cell in run.cells if cell.name in by_cell]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda cell: failures_in(cell, by_cell[cell.name]), cells))
    for cell, failures in zip(cells, results, strict=True):
        for name, output in failures.items():
            print(f"--- {name} does not show its fault in {cell.name}\n{output[-700:]}")
    failed = sum(map(len, results))
    print(f"{len(chosen) - failed:,} of {len(chosen):,} scripts show their fault.")
    return 1 if failed or not chosen else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
