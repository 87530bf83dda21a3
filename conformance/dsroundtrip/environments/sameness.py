"""What it means when the two sides of a bump come to one environment."""

import re

from packaging.utils import canonicalize_name

from dsroundtrip.environments.building import Environment
from dsroundtrip.errors import DsroundtripError


def sameness(old: Environment, new: Environment) -> str:
    """A sentence for the verdict if both sides are one environment, else nothing.

    Raises if they were meant to differ in a package under test, since nothing would be compared.
    """
    if old.interpreter != new.interpreter:
        return ""
    before, after = ({*one.spec.requirements, *one.spec.constraints} for one in (old, new))
    moved = sorted({canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in before ^ after if line[0] != "-"})
    asked = {canonicalize_name(one.name) for one in old.requirements}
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
