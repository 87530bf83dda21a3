"""Markdown in which recorded text stays text."""

import re
from collections.abc import Iterable

from .text import shown


def prose(text: str, limit: int = 400) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&#!~$]", r"\\\g<0>", shown(text, limit))
    # GitHub finds mentions and links after it has removed backslashes. A zero-width space stops it.
    return re.sub(r"@|:(?=//|\w+:)|(?<=www)\.", r"\g<0>&#8203;", escaped)


def block(lines: Iterable[str], limit: int = 400) -> str:
    return fenced("\n".join(shown(line, limit) for line in lines))


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def table(rows: list[list[str]]) -> str:
    """From cells that are Markdown already. The first row is the heading."""
    heading, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *body])


def plain_table(rows: list[list[str]]) -> str:
    return table([[prose(cell, 200) for cell in row] for row in rows])
