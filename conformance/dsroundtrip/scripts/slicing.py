"""Copies top-level definitions out of our own modules, with all that they use."""

import ast
import functools
import sys
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class _Definition:
    source: str
    uses: tuple[str, ...] = ()
    is_import: bool = False
    # Our own module that the name is imported from.
    origin: str | None = None


@functools.cache
def _definitions(module: str) -> dict[str, _Definition]:
    text = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py").read_text(encoding="utf-8")
    lines = text.splitlines()
    found = {}
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import):
            for alias in node.names:
                found[alias.asname or alias.name.partition(".")[0]] = _Definition(
                    f"import {ast.unparse(alias)}", is_import=True
                )
        elif isinstance(node, ast.ImportFrom):
            origin = node.module if (node.module or "").startswith("dsroundtrip") else None
            for alias in node.names:
                source = f"from {node.module} import {ast.unparse(alias)}"
                found[alias.asname or alias.name] = _Definition(source, is_import=True, origin=origin)
        elif name := _defined_name(node):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            found[name] = _Definition("\n".join(lines[first - 1 : node.end_lineno]), _free_names(node))
    return found


def _defined_name(node: ast.stmt) -> str | None:
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    return target.id if isinstance(target, ast.Name) else getattr(node, "name", None)


def _free_names(node: ast.AST) -> tuple[str, ...]:
    names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
    local = {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return tuple(dict.fromkeys(name.id for name in names if name.id not in local))


class Excerpt:
    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.blocks: list[str] = []
        self._owners: dict[str, str] = {}

    def take(self, module: str, name: str) -> str:
        definition = _definitions(module).get(name)
        if definition is None:  # A builtin.
            return name
        if definition.origin is not None:
            return self.take(definition.origin, name)
        if definition.is_import:
            self.imports.add(definition.source)
        elif name not in self._owners:
            self._owners[name] = module
            for used in definition.uses:
                self.take(module, used)
            self.blocks.append(definition.source)
        elif self._owners[name] != module:
            raise ValueError(f"{module} and {self._owners[name]} both define {name}, and a script needs both")
        return name

    def import_lines(self) -> str:
        """The standard library first, and the names from one module on one line."""
        merged: dict[str, list[str]] = {}
        for line in sorted(self.imports, key=lambda line: (line.startswith("from"), line)):
            start, _, name = line.rpartition(" import ") if line.startswith("from") else (line, "", "")
            merged.setdefault(start, []).append(name)
        groups: tuple[list[str], list[str]] = ([], [])
        for start, names in merged.items():
            is_standard = start.split()[1].partition(".")[0] in sys.stdlib_module_names
            groups[not is_standard].append(f"{start} import {', '.join(names)}" if names[0] else start)
        return "\n\n".join("\n".join(group) for group in groups if group)
