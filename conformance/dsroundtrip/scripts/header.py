"""A script's PEP 723 header, from which `uv run` builds its environment."""

import json
from collections.abc import Sequence

from dsroundtrip.environments.building import Environment
from dsroundtrip.environments.requirements import name_of
from dsroundtrip.model import Case
from dsroundtrip.registry import AdapterRef
from dsroundtrip.values.literal import imports_for


def pins(adapter: AdapterRef, environment: Environment, case: Case, imported: Sequence[str]) -> list[str]:
    """`imported` holds the libraries that a user's adapter imports."""
    packages = environment.packages
    names = (
        [*adapter.requires, *adapter.uses]
        if adapter.is_builtin
        else [*map(name_of, environment.requirements), *imported]
    )
    names += ["numpy", *(["torch"] if "import torch" in imports_for(case.samples) else [])]
    urls = {name_of(item): str(item) for item in environment.requirements if item.url}
    return [
        urls.get(name, f"{name}=={packages[name].partition('+')[0]}")
        for name in dict.fromkeys(names)
        if name in packages
    ]


def header(adapter: AdapterRef, environment: Environment, case: Case, imported: Sequence[str]) -> str:
    pinned = pins(adapter, environment, case, imported)
    lines = [f'requires-python = "=={environment.python.rpartition(".")[0]}.*"', f"dependencies = {json.dumps(pinned)}"]
    options = [f'exclude-newer = "{environment.spec.as_of}T23:59:59Z"'] if environment.spec.as_of else []
    options += ['exclude-dependencies = ["torchvision"]'] if any(pin.startswith("litdata") for pin in pinned) else []
    return "\n".join(
        f"# {line}" for line in ["/// script", *lines, *(["[tool.uv]", *options] if options else []), "///"]
    )
