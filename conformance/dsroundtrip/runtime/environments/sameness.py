"""Whether the sides of a bump or a sweep run different code, and what it means when they do not."""

from collections.abc import Iterable, Sequence

from dsroundtrip.adapters.libraries import LIBRARIES, module_of
from dsroundtrip.adapters.registry import AdapterRef
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.environments.requirements import leading_name, name_of


def sameness(old: Environment, new: Environment) -> str:
    """A sentence for the verdict if both sides are one environment, else nothing.

    Raises if they were meant to differ in a package under test, since nothing would be compared.
    """
    if old.interpreter != new.interpreter:
        return ""
    # Two checkouts of a project have its own packages at two paths.
    lines = [line for line in old.spec.differing_lines(new.spec) if line[0] != "-" and "@ file:" not in line]
    moved, asked = sorted(set(map(leading_name, lines))), set(map(name_of, old.requirements))
    if tested := [f"{name} {old.packages[name]}" for name in moved if name in asked and name in old.packages]:
        date = f" as of {new.spec.as_of}" if new.spec.as_of else ""
        raise DsroundtripError(
            f"both sides come to {', '.join(tested)}{date}, so there is nothing to compare. "
            "Pin each side to the release that you mean, with ==, or give lock files."
        )
    sentence = "Both sides are the same environment."
    if absent := [name for name in moved if name not in old.packages]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        sentence += f" Not compared, since nothing that ran needs them: {', '.join(absent[:5])}{more}."
    return sentence


def compared_packages(old: Environment, new: Environment) -> list[str]:
    """Those that differ. Two existing environments may each have the user's project too, which is not the subject."""
    differing = [name for name in old.packages if name in new.packages and old.identity(name) != new.identity(name)]
    subjects = {*map(name_of, old.requirements), *LIBRARIES}
    return [name for name in differing if name in subjects or len(differing) == 1]


def require_unshadowed(adapters: Sequence[AdapterRef], environment: Environment, packages: Iterable[str]) -> None:
    """Raises if an adapter would get the project's own copy of one of these packages, the same on every side."""
    for package in packages:
        for module in _modules(environment, package):
            for adapter in adapters:
                if not adapter.is_builtin and (file := adapter.code.own_copy(module)):
                    raise DsroundtripError(
                        f"{adapter.name} imports {module} from {file}, so no side would run its own {package}. "
                        "Copy the adapter to a folder outside that project, and run the command there."
                    )


def _modules(environment: Environment, package: str) -> list[str]:
    files = environment.distributions[package].files or []
    return sorted({module_of(package), *(file.parts[0].partition(".")[0] for file in files)} - {""})
