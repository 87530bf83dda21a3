"""Reads a finding's `detail`, which is text because baselines and the catalogue hold it as text."""

from typing import Literal, NamedTuple


class Detail(NamedTuple):
    # What came back different: a value, a key, an image's mode, or an array's elements.
    subject: Literal["value", "key", "mode", "elements", "other"]
    # The type or mode that was written. For "other", the whole text.
    wrote: str
    # The one that was read. Empty for "elements" and "other".
    read: str = ""


def parse(text: str) -> Detail:
    """`dsroundtrip.core.details` writes the forms that have two sides."""
    wrote, arrow, read = text.partition(" -> ")
    if not arrow:
        return Detail("elements", text.removesuffix(" element")) if text.endswith(" element") else Detail("other", text)
    if wrote.startswith("key "):
        return Detail("key", wrote.removeprefix("key "), read)
    if wrote.startswith("mode "):
        return Detail("mode", wrote.removeprefix("mode "), read.removeprefix("mode "))
    return Detail("value", wrote, read)
