"""Has a release write the files that later releases must still read.

    PYTHONPATH=tests python tests/released/write_files.py tests/released/COMMIT /tmp/project

Run it with an interpreter that has that release, litdata and torch, after copying the stores, samples and settings
of an earlier folder into the new one. Records hold the folder that they were made in, so name a neutral one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import toy_package as toy
from released.inputs import ENVELOPE_SAMPLES, LATER_CHECKS, OTHER_GATES, toy_wheels

ENVELOPE = f"""
import numpy as np, torch
from dsroundtrip.adapters.litdata.envelope import Envelope
Envelope(["pixels"]).write({ENVELOPE_SAMPLES}, "envelope", chunk_size=2)
"""


def main(kept, work):
    shutil.copytree(kept, work, ignore=shutil.ignore_patterns("*known.toml", "*.baseline.toml", "envelope"))
    toy_wheels(work / "matrix")
    variables = os.environ | {"XDG_CACHE_HOME": str(work / "cache"), "LITDATA_DISABLE_VERSION_CHECK": "1"}
    variables["PIP_FIND_LINKS"] = f"{work / 'matrix/wheels'} {os.environ.get('PIP_FIND_LINKS', '')}".strip()

    def run(folder, *arguments, status=0):
        command = [sys.executable, "-m", "dsroundtrip", *arguments]
        done = subprocess.run(command, cwd=work / folder, env=variables)
        if done.returncode != status:
            sys.exit(f"{' '.join(arguments)} exited {done.returncode}")

    def keep(name, source=None):
        shutil.copy(work / (source or name), kept / name)

    run("samples", "check", "--update")
    keep("samples/known.toml")
    # In a built environment, since the record would otherwise name this interpreter.
    run("samples", "check", "--with", "numpy")
    keep("samples/run.json", "samples/dsroundtrip-report/run.json")

    run("corpus", "check", "--adapter", "store.py", "--baseline", "known.toml", "--update")
    keep("corpus/known.toml")
    search = ("--samples", "../samples/visits.jsonl", "--minutes", "0.1", "--seed", "1")
    run("corpus", "explore", "--adapter", "store.py", *search, status=1)
    keep("corpus/case.json", min(work.glob("corpus/dsroundtrip-report/cases/*-value-*.json")))

    run("matrix", "matrix", "--matrix", "matrix.toml", "--update")
    keep("matrix/matrix.baseline.toml")
    run("matrix", "bump", f"{toy.NAME}==1", f"{toy.NAME}==2", "--adapter", "store.py", status=1)
    keep("matrix/bump.json", "matrix/dsroundtrip-report/run.json")

    if (kept / "history").exists():
        run("history", "check", "--adapter", "store.py", "--baseline", "known.toml", "--update")
        keep("history/known.toml")
        run("history", "explore", "--adapter", "store.py", "--minutes", "0.1", "--seed", "1", status=1)
        keep("history/case.json", min(work.glob("history/dsroundtrip-report/cases/*-lost-*.json")))

    if (kept / "default-matrix").exists():
        run("default-matrix", "matrix", "--update")
        keep("default-matrix/known.toml")
        (work / "samples/copy.jsonl").write_text((work / "samples/visits.jsonl").read_text().replace("[7, 8]", "[7]"))
        run("samples", "verify", "copy.jsonl", "--against", "visits.jsonl", "--with", "numpy", status=1)
        keep("samples/verify.json", "samples/dsroundtrip-report/run.json")

    if (kept / "later-checks").exists():
        for name, options in (LATER_CHECKS | OTHER_GATES).items():
            run("later-checks", "check", *options, "--baseline", f"{name}.known.toml", "--update")
            run("later-checks", "check", *options, "--baseline", f"{name}.known.toml")
            keep(f"later-checks/{name}.known.toml")

    subprocess.run([sys.executable, "-c", ENVELOPE], cwd=work, env=variables, check=True)
    shutil.copytree(work / "envelope", kept / "envelope", dirs_exist_ok=True)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
