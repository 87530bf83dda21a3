"""Puts a finding's standalone script together."""

import json
import textwrap

from dsroundtrip.cases.model import Case
from dsroundtrip.engine.targets import Target
from dsroundtrip.engine.witness import Witness
from dsroundtrip.host.environments import Environment
from dsroundtrip.host.requirements import name_of
from dsroundtrip.scripts.body import Body, Foreign, indented
from dsroundtrip.scripts.slicing import Excerpt
from dsroundtrip.values.literal import imports_for, rows_literal
from dsroundtrip_reports.record import Finding
from dsroundtrip_reports.text import capital, visible

FAULT_LINE = "The fault is there."
_RETRIES = 200

_MAIN = f'''\
if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = os.environ["TMPDIR"] = folder  # Libraries leave files there, and litdata deletes some.
        faulty = CALL
    print("{FAULT_LINE}" if faulty else "The fault is not there.")
    sys.exit(1 if faulty else 0)'''


def compose(target: Target, finding: Finding, witness: Witness, foreign: Foreign | None = None) -> str:
    excerpt = Excerpt()
    excerpt.imports |= {"import os", "import sys", "import tempfile", "from pathlib import Path"}
    case = witness.hit.observation.case
    script = Body(target, excerpt, witness, foreign)
    blocks = [f"def samples():\n{indented('return ' + rows_literal(list(case.samples)))}", *script.functions()]
    excerpt.imports |= imports_for([row for one in (case, *witness.earlier) for row in one.samples])
    if "pa.schema(" in blocks[-1] + blocks[-2]:
        excerpt.imports.add("import pyarrow as pa")
    call = "has_fault(Path(tempfile.mkdtemp()))"
    main = _MAIN.replace("CALL", call if witness.repeatable else f"any({call} for _ in range({_RETRIES}))")
    about = [finding.message + ".", *([capital(finding.condition) + "."] if finding.condition else [])]
    if foreign is not None:
        about.append(f"WRITTEN holds what write() made with {', '.join(_pins(target, foreign.environment, case))}.")
        about.append("To write it afresh, give this script that environment's Python as its argument.")
    about.append("This script exits 1 while the fault is there, and 0 once it is fixed.")
    head = f"{_header(target, case)}\n{_comment([f'{finding.adapter}: {about[0]}', *about[1:]])}"
    top = f"{head}\n\nfrom __future__ import annotations\n\n{excerpt.import_lines()}"
    return "\n\n\n".join([top, *excerpt.blocks, *blocks, main]) + "\n"


def _comment(sentences: list[str]) -> str:
    # Indented past a first line, so that no text can pass for the end of the header or for an encoding line.
    return "\n" + "\n".join(
        f"# {line}" for text in sentences for line in textwrap.wrap(visible(text), 116, subsequent_indent="  ")
    )


def _pins(target: Target, environment: Environment, case: Case) -> list[str]:
    adapter, packages = target.adapter, environment.packages
    names = (
        [*adapter.requires, *adapter.uses]
        if adapter.is_builtin
        else [*map(name_of, environment.requirements), *target.description["imported"]]
    )
    names += ["numpy", *(["torch"] if "import torch" in imports_for(case.samples) else [])]
    urls = {name_of(item): str(item) for item in environment.requirements if item.url}
    return [
        urls.get(name, f"{name}=={packages[name].partition('+')[0]}")
        for name in dict.fromkeys(names)
        if name in packages
    ]


def _header(target: Target, case: Case) -> str:
    environment = target.environment
    pins = _pins(target, environment, case)
    lines = [f'requires-python = "=={environment.python.rpartition(".")[0]}.*"', f"dependencies = {json.dumps(pins)}"]
    options = [f'exclude-newer = "{environment.spec.as_of}T23:59:59Z"'] if environment.spec.as_of else []
    options += ['exclude-dependencies = ["torchvision"]'] if any(pin.startswith("litdata") for pin in pins) else []
    return "\n".join(
        f"# {line}" for line in ["/// script", *lines, *(["[tool.uv]", *options] if options else []), "///"]
    )
