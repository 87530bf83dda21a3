"""The magic values that a library branches on, read from its installed source."""

import ast
import contextlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_LOOKUPS = ("startswith", "endswith", "get", "pop", "split", "strip", "rstrip", "lstrip", "replace", "partition")
_LONGEST = 40
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Constants:
    texts: list[str]
    blobs: list[bytes]
    numbers: list[int | float]

    @property
    def sizes(self) -> list[int]:
        """Those that could be a batch size or a length limit."""
        return [number for number in self.numbers if isinstance(number, int) and 4 <= number <= _MOST_ROWS]


def read_constants(sources: Iterable[Path]) -> Constants:
    """`sources` are files, or the folders of packages."""
    found: set[object] = set()
    for source in sources:
        for file in [source] if source.is_file() else source.rglob("*.py"):
            if not {"tests", "vendored"} & set(file.relative_to(source).parts):
                with contextlib.suppress(OSError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
                    found.update(_deciding(ast.parse(file.read_bytes())))
    return Constants(
        sorted(value for value in found if isinstance(value, str) and 0 < len(value) <= _LONGEST and " " not in value),
        sorted(value for value in found if isinstance(value, bytes) and 0 < len(value) <= _LONGEST),
        sorted(value for value in found if isinstance(value, (int, float)) and not isinstance(value, bool)),
    )


def _deciding(tree: ast.AST) -> Iterator[object]:
    """Constants that are compared, looked up or named in capitals. Most others are messages."""
    for node in ast.walk(tree):
        is_lookup = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _LOOKUPS
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        is_named = any(isinstance(target, ast.Name) and target.id.isupper() for target in targets)
        if is_lookup or is_named or isinstance(node, ast.Compare):
            yield from (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
