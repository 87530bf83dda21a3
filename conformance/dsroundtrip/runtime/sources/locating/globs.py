"""What a pattern stands for: a glob such as part-*.csv, or braces such as shard-{000..009}.tar."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.locating.paths import StorePath, path_at

_BRACES = re.compile(r"\{(?:(\d+)\.\.(\d+)|([^{}]*,[^{}]*))\}")
# Those of /s3:/bucket.
_BUCKET_PARTS = 3
_MOST_NAMES = 1_000_000


def matches(pattern: str, base: Path) -> list[Path]:
    """Sorted and absolute. A relative pattern starts from `base`."""
    if not isinstance(path := path_at(pattern, base), StorePath):
        return sorted(path_at(name, base) for name in glob.glob(pattern, root_dir=base, recursive=True))
    # The listing starts at the last folder that is named in full. A wildcard in `base` is none.
    last = len(path.parts) - 1
    start = len(base.parts) if path.is_relative_to(base) and isinstance(base, StorePath) else _BUCKET_PARTS
    plain = next((number for number in range(start, last) if glob.has_magic(path.parts[number])), last)
    rest = "/".join(path.parts[plain:]) + ("/" if pattern.endswith("/") else "")
    return sorted(StorePath(*path.parts[:plain]).glob(rest))


def expanded(pattern: str) -> list[str]:
    """Each text that its braces stand for, in their order, as a shell gives them."""
    found = []
    for text in _expanded(pattern):
        found.append(text)
        if len(found) > _MOST_NAMES:
            raise DsroundtripError(f"the braces in {pattern} stand for more than {_MOST_NAMES:,} names")
    return list(dict.fromkeys(found))


def _expanded(pattern: str) -> Iterator[str]:
    if (match := _BRACES.search(pattern)) is None:
        yield pattern
        return
    for choice in _numbers(match[1], match[2]) if match[1] else match[3].split(","):
        yield from _expanded(pattern[: match.start()] + choice + pattern[match.end() :])


def _numbers(first: str, last: str) -> Iterator[str]:
    is_padded = any(len(end) > 1 and end.startswith("0") for end in (first, last))
    width, step = max(len(first), len(last)) if is_padded else 1, 1 if int(first) <= int(last) else -1
    return (f"{number:0{width}}" for number in range(int(first), int(last) + step, step))
