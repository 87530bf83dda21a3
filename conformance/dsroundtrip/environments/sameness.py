"""What it means when the two sides of a bump come to one environment."""

from dsroundtrip.environments.building import Environment
from dsroundtrip.environments.requirements import leading_name, name_of
from dsroundtrip.errors import DsroundtripError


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
