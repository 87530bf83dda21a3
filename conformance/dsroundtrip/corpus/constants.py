"""The magic values that a library branches on, read from its installed source."""

import ast
import contextlib
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_LOOKUPS = ("startswith", "endswith", "get", "pop", "split", "strip", "rstrip", "lstrip", "replace", "partition")
_UNREADABLE = (OSError, SyntaxError, ValueError, RecursionError)
_LONGEST = 40
_MOST_BITS = 128
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}


@dataclass(frozen=True)
class Constants:
    texts: list[str]
    blobs: list[bytes]
    numbers: list[int | float]


def read_constants(sources: Iterable[Path]) -> Constants:
    """`sources` are files, or the folders of packages."""
    found: set[object] = set()
    for source in sources:
        for file in [source] if source.is_file() else source.rglob("*.py"):
            if not {"tests", "vendored"} & set(file.relative_to(source).parts):
                with contextlib.suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
                    found.update(_deciding(ast.parse(file.read_bytes())))
    return Constants(
        sorted(value for value in found if isinstance(value, str) and 0 < len(value) <= _LONGEST and " " not in value),
        sorted(value for value in found if isinstance(value, bytes) and 0 < len(value) <= _LONGEST),
        sorted(value for value in found if isinstance(value, (int, float)) and not isinstance(value, bool)),
    )


def _deciding(tree: ast.AST) -> Iterator[object]:
    """Constants that are compared, looked up, sliced at or named in capitals. Most others are messages."""
    for node in ast.walk(tree):
        is_lookup = isinstance(node, ast.Call) and getattr(node.func, "attr", "") in _LOOKUPS
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        is_named = any(isinstance(target, ast.Name) and target.id.isupper() for target in targets)
        if is_lookup or is_named or isinstance(node, (ast.Compare, ast.Slice)):
            yield from (part.value if isinstance(part, ast.Constant) else _integer(part) for part in ast.walk(node))


def _integer(node: ast.AST) -> int | None:
    """The value of a limit that is spelled as arithmetic, such as `-(2**31)` or `64 << 20`."""
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return (value := _integer(node.operand)) and -value
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _integer(node.left), _integer(node.right)
        if left is None or right is None or left.bit_length() > _MOST_BITS:
            return None
        if 0 <= right <= _MOST_BITS or not isinstance(node.op, (ast.Pow, ast.LShift)):
            return _ARITHMETIC[type(node.op)](left, right)
    return None
