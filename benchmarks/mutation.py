"""Mutation testing of the code that selects, compares and gates: how many small faults do its quick tests notice?

    python benchmarks/mutation.py [values | verdicts | MODULE]...

pytest collects the tests once. Each mutant is then compiled in a forked process, so no source file is changed.
"""

import ast
import copy
import importlib
import itertools
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import pytest

TESTS = Path(__file__).resolve().parents[1] / "tests"
_OF_VALUES = [
    "compare",
    "compare_arrays",
    "compare_libraries",
    "many_numbers",
    "rows",
    "wrongness",
    "objects",
    "bulk",
    "manner",
]
_COMPARISON = ["compare", "long_lists", "rows", "differences", "wrongness"]
_VALUES = ["scalars", "equality_keys", "bulk"]
# Groups of modules, each with the tests that must notice a fault in them.
GROUPS = {
    "values": (
        [f"core.comparison.{name}" for name in _COMPARISON] + [f"core.values.{name}" for name in _VALUES],
        [f"values/test_{name}.py" for name in _OF_VALUES],
    ),
    "verdicts": (
        ["engine.checking.selection", *(f"expectations.{name}" for name in ("marks", "compare", "side", "gate"))],
        ["engine/test_select.py", "expectations/test_side.py", "expectations/test_gate.py"],
    ),
}
SECONDS_EACH = 20

_PAIRS = [(ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn), (ast.Lt, ast.LtE), (ast.Gt, ast.GtE)]
_PAIRS += [(ast.Add, ast.Sub), (ast.Mult, ast.FloorDiv)]
SWAPS = {**dict(_PAIRS), **{other: one for one, other in _PAIRS}}


@dataclass(frozen=True)
class Mutant:
    module: ModuleType
    original: ast.AST
    changed: ast.AST
    tree: ast.Module

    def __str__(self) -> str:
        before, after = (ast.unparse(node).splitlines()[0][:100] for node in (self.original, self.changed))
        return f"{self.module.__name__.partition('.')[2]}:{self.original.lineno}  {before}  =>  {after}"


def changes(node: ast.AST) -> Iterator[ast.AST]:
    """Swap an operator, drop an operand or a statement, change a constant, or fix a condition."""
    if isinstance(node, ast.Compare):
        for index, operator in enumerate(node.ops):
            if type(operator) in SWAPS:
                operators = [*node.ops[:index], SWAPS[type(operator)](), *node.ops[index + 1 :]]
                yield ast.Compare(node.left, operators, node.comparators)
    elif isinstance(node, ast.BinOp) and type(node.op) in SWAPS:
        yield ast.BinOp(node.left, SWAPS[type(node.op)](), node.right)
    elif isinstance(node, ast.BoolOp):
        yield ast.BoolOp(ast.Or() if isinstance(node.op, ast.And) else ast.And(), node.values)
        for dropped in node.values:
            rest = [value for value in node.values if value is not dropped]
            yield ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0]
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    elif isinstance(node, ast.IfExp):
        yield from (node.body, node.orelse)
    elif isinstance(node, ast.If):
        yield from (ast.If(ast.Constant(fixed), node.body, node.orelse) for fixed in (True, False))
    elif isinstance(node, ast.Return | ast.Expr) and isinstance(node.value, ast.Call):
        yield ast.Return(None) if isinstance(node, ast.Return) else ast.Pass()


def mutants(name: str) -> Iterator[Mutant]:
    module = importlib.import_module(f"dsroundtrip.{name}")
    tree = ast.parse(Path(module.__file__).read_text(encoding="utf-8"))
    for node in sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0)):
        for changed in changes(node):
            yield Mutant(module, node, changed, tree)


def install(mutant: Mutant) -> None:
    """Run the mutated source in its module, and rebind the names that other modules imported from it."""

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return mutant.changed if node is mutant.original else self.generic_visit(node)

    names = vars(mutant.module)
    before = copy.copy(names)
    exec(compile(ast.fix_missing_locations(Replace().visit(mutant.tree)), mutant.module.__file__, "exec"), names)
    for module_name, module in list(sys.modules.items()):
        if {"values", "pairing", "comparison", "expectations", "engine"} & set(module_name.split(".")):
            imported = [name for name, value in vars(module).items() if name in before and before[name] is value]
            vars(module).update({name: names[name] for name in imported if not name.startswith("__")})


class Mutating:
    """A pytest plug-in that replaces the loop over the tests."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        # Where a fork leaves the place of the test that it is running.
        self._place = multiprocessing.RawValue("i")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        # In this process, so that each fork finds the libraries imported.
        if session.testsfailed or not self._passes(session):
            pytest.exit("the tests must pass before they can judge a mutant", returncode=2)
        totals = {}
        for name in self.names:
            planted = list(mutants(name))
            totals[name] = len(planted), sum(self._kills(session, mutant) for mutant in planted)
        totals["all"] = tuple(map(sum, zip(*totals.values(), strict=True)))
        for name, (count, killed) in totals.items():
            print(f"{name:20} {killed:4} of {count:4} killed ({killed / count:.1%})")
        return True

    def _passes(self, session: pytest.Session) -> bool:
        for place, (item, following) in enumerate(itertools.pairwise([*session.items, None])):
            self._place.value = place
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            if session.testsfailed:
                return False
        return True

    def _kills(self, session: pytest.Session, mutant: Mutant) -> bool:
        child = os.fork()
        if child == 0:
            passed = False
            try:
                signal.alarm(SECONDS_EACH)
                install(mutant)
                passed = self._passes(session)
            finally:
                os._exit(0 if passed else 1)
        if os.waitpid(child, 0)[1] == 0:
            print(f"survived  {mutant}", flush=True)
            return False
        # The next mutant is on a line nearby, so this test is the likeliest to kill it too.
        session.items.insert(0, session.items.pop(self._place.value))
        return True


def main(names: list[str]) -> int:
    modules = {name: tests for group, tests in GROUPS.values() for name in group}
    names = [name for given in names or GROUPS for name in (GROUPS[given][0] if given in GROUPS else [given])]
    if not set(names) <= set(modules):
        sys.exit(f"name any of these: {', '.join([*GROUPS, *modules])}")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ["OMP_NUM_THREADS"] = "1"  # A pool of threads does not survive a fork.
    options = ["--assert=plain", "--capture=no", "--tb=no", "-p", "no:cacheprovider", "-qqq", "-rN"]
    options += ["-o", "console_output_style=classic"]
    files = dict.fromkeys(str(TESTS / file) for name in names for file in modules[name])
    return pytest.main([*options, *files], plugins=[Mutating(names), Quiet()])


class Quiet:
    """Prints no dot for each test."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        return "", "", ""


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
