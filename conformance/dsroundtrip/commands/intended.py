"""`--ignore` and `--tolerance`, and the settings of those names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from dsroundtrip.core.comparison.intended import EVERY_FIELD, Intended
from dsroundtrip.core.errors import DsroundtripError


def typed_tolerances(texts: Iterable[str]) -> dict[str, float]:
    """Each is FIELD=RELATIVE, or a number alone for every field."""
    found = {}
    for text in texts:
        field, _, number = text.rpartition("=")
        try:
            found[field.strip()] = float(number)
        except ValueError:
            raise DsroundtripError(
                f"--tolerance takes a field and a number, as in embedding=1e-3, not {text!r}"
            ) from None
    return found


def checked_intended(ignored: Sequence[str], tolerances: float | Mapping[str, object], where: str = "") -> Intended:
    if EVERY_FIELD in ignored:
        raise DsroundtripError(f"{where}the name of a field to ignore is empty")
    return Intended(tuple(dict.fromkeys(ignored)), dict(_numbers(tolerances, EVERY_FIELD, where)))


def _numbers(value: object, field: str, where: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, Mapping):  # TOML reads `meta.score = 1e-3` as a table in a table.
        for key, inner in value.items():
            yield from _numbers(inner, f"{field}.{key}" if field else str(key), where)
    elif isinstance(value, float) and 0 < value < 1:
        yield field, float(value)
    else:
        raise DsroundtripError(
            f"{where}the tolerance of {field or 'every field'} must be a number above 0 and below 1, not {value!r}. "
            "It is a share of each value: 1e-3 is enough for float16."
        )


def together(settings: Intended, given: Intended) -> Intended:
    ignored = tuple(dict.fromkeys([*settings.ignored, *given.ignored]))
    return Intended(ignored, {**settings.tolerances, **given.tolerances})
