"""Walking the dicts, lists and tuples of a sample. Any other value is a leaf."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from dsroundtrip_strategies._example import TensorSpec

# Exactly these, since a subclass may not be built from its items alone.
MAPPINGS = (dict, OrderedDict)
SEQUENCES = (list, tuple)


def everywhere(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which each value has been through `change`, innermost first."""
    if type(value) in MAPPINGS:
        value = type(value)((key, everywhere(item, change)) for key, item in value.items())
    elif type(value) in SEQUENCES:
        value = type(value)(everywhere(item, change) for item in value)
    return change(value)


def weight(value: Any) -> int:
    """About how many bytes it takes to store."""
    if type(value) in MAPPINGS:
        return 2 + sum(4 + weight(item) for item in value.values())
    if type(value) in SEQUENCES:
        return 2 + sum(map(weight, value))
    if isinstance(value, (str, bytes)):
        return 2 + len(value)
    size = getattr(value.array if isinstance(value, TensorSpec) else value, "nbytes", None)
    return 2 + size if isinstance(size, int) else 3
