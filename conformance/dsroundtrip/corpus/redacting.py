"""Takes out of a case all of a user's values that its fault does not need, since scripts and reports get passed on."""

import base64
import datetime as dt
import decimal
import json
import string
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from dsroundtrip.core.model import Difference, SamplesCase
from dsroundtrip.core.values.structure import array_part, head, items, pairs, tag, with_array, with_items, with_pairs
from dsroundtrip.core.values.tagged import Node, decode, encode

_MOST_TRIES = 60
_SECONDS = 20
# They say nothing of anyone, and the shrinker leaves them.
_BLANK = {json.dumps(encode(value)) for value in (None, True, False, "", "a", "b", b"", b"a", b"b", 0, 1, 2, 0.5, 0.1)}
_FIRST_DAY = dt.datetime(2000, 1, 1)

# The keys that lead to a value, without the indices of lists. A tuple's indices count as keys.
_Field = tuple[str, ...]
# A field in one row.
_Spot = tuple[_Field, int]


def redacted(case: SamplesCase, found: Difference, fails: Callable[[SamplesCase], bool]) -> SamplesCase:
    """Rows and fields go where the case still `fails` without them. Other values give way to made-up ones."""
    own: _Spot | None = None
    row, steps = found.first_row, found.first_path
    if row is not None and row < len(case.samples):
        case, row = next((it for it in _parts(case, row, steps) if fails(it[0])), (case, row))
        if steps and found.aspect != "key order":
            own = _field_at(case.samples[row], steps), row
    spots = {
        (field, row)
        for row, node in enumerate(case.samples)
        for field, leaf in _leaves(node)
        if json.dumps(leaf) not in _BLANK and not (own and (field[: len(own[0])], row) == own)
    }
    best, deadline = case, time.monotonic() + _SECONDS
    hidden: set[_Spot] = set()
    waiting = [sorted(spots)] if spots else []
    for _ in range(_MOST_TRIES):
        if not waiting or time.monotonic() > deadline:
            break
        group = waiting.pop()
        if fails(candidate := _made_up(case, hidden.union(group))):
            best, hidden = candidate, hidden.union(group)
        elif len(group) > 1:
            waiting[:0] = _halves(group)
    return best


def _halves(group: list[_Spot]) -> list[list[_Spot]]:
    """Between two fields while it has several, since a fault mostly needs one field, in however many rows."""
    starts = [at for at in range(1, len(group)) if group[at][0] != group[at - 1][0]]
    middle = starts[len(starts) // 2] if starts else len(group) // 2
    return [group[:middle], group[middle:]]


def _parts(case: SamplesCase, row: int, steps: Sequence[Node]) -> Iterator[tuple[SamplesCase, int]]:
    """The smallest first, each with the place of the failing row in it."""
    choices = dict.fromkeys([(row,), tuple(sorted({0, row})), tuple(range(len(case.samples)))])
    parts = [(case.rows(numbers), numbers.index(row)) for numbers in choices]
    keys = [step for step in steps if type(step) is str]
    if keys and not case.declares_types:
        parts[:0] = [(replace(it, samples=[_only(node, keys) for node in it.samples]), at) for it, at in parts]
    return (part for part in parts if list(part[0].samples) != list(case.samples))


def _only(node: Node, keys: Sequence[str]) -> Node:
    """Without the fields beside these keys. A dict that lacks one stays as it is, since an empty one is a new fault."""
    if keys and type(node) is dict and keys[0] in node:
        return {keys[0]: _only(node[keys[0]], keys[1:])}
    members = items(node) if keys else None
    return node if members is None else with_items(node, (_only(member, keys) for member in members))


def _children(node: Node) -> list[tuple[_Field, Node]] | None:
    if (entries := pairs(node)) is not None:
        return [((repr(key),), item) for key, item in entries]
    members = items(node)
    if members is None:
        return None
    return [((repr(index),) if head(node) == "tuple" else (), item) for index, item in enumerate(members)]


def _field_at(node: Node, steps: Sequence[Node]) -> _Field:
    field: _Field = ()
    for step in steps:
        entries, members = pairs(node), items(node)
        if entries is not None:
            field, node = (*field, repr(step)), next((item for key, item in entries if key == step), None)
        elif members is not None and type(step) is int:
            if head(node) == "tuple":
                field = (*field, repr(step))
            node = members[step] if step < len(members) else None
    return field


def _leaves(node: Node, field: _Field = ()) -> Iterator[tuple[_Field, Node]]:
    children = _children(node)
    if children is None:
        yield field, node
    for more, child in children or ():
        yield from _leaves(child, field + more)


def _made_up(case: SamplesCase, spots: Collection[_Spot]) -> SamplesCase:
    """Values of a field that were equal stay so, and others stay distinct."""
    numbers: dict[_Field, dict[str, int]] = defaultdict(dict)

    def rebuilt(node: Node, field: _Field, row: int) -> Node:
        children = _children(node)
        if children is None:
            if (field, row) not in spots or (text := json.dumps(node)) in _BLANK:
                return node
            return _stand_in(node, numbers[field].setdefault(text, len(numbers[field]) + 3))
        inner = [rebuilt(child, field + more, row) for more, child in children]
        if (entries := pairs(node)) is None:
            return with_items(node, inner)
        return with_pairs(node, zip((key for key, _ in entries), inner, strict=True))

    return replace(case, samples=[rebuilt(node, (), row) for row, node in enumerate(case.samples)])


def _stand_in(node: Node, number: int) -> Node:
    """A value of the same type, zone, scale and shape, or None where there is no making one."""
    name, day = tag(node), _FIRST_DAY + dt.timedelta(days=number)
    word = string.ascii_lowercase[(number - 1) % 26] + (str(number) if number > 26 else "")
    if (array := array_part(node)) is not None:
        zeros = ["bytes", base64.b64encode(bytes(len(decode(array.data)))).decode()]
        return with_array(node, array._replace(data=zeros).node)
    if type(node) is list and node[0] in ("datetime", "time"):
        return [name, (day if name == "datetime" else day.time()).isoformat(), *node[2:]]
    if type(node) is list and node[0] == "Decimal" and (value := decimal.Decimal(node[1])).is_finite():
        return encode(decimal.Decimal(f"{number}E{value.as_tuple().exponent}"))
    values = {
        "str": word,
        "bytes": word.encode(),
        "bytearray": bytearray(word.encode()),
        "int": number,
        "float": number + 0.5,
        "date": day.date(),
        "timedelta": dt.timedelta(days=number),
    }
    return encode(values.get(name))
