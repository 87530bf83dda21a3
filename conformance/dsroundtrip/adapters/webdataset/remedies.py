"""What webdataset's regressions offer as remedies."""

from __future__ import annotations

from typing import Any


def in_one_file(samples: list[Any]) -> list[Any]:
    return [{"sample": sample} for sample in samples]


def keys_without_dots(samples: list[Any]) -> list[Any]:
    return [{**one, "__key__": one["__key__"].replace(".", "_")} if "__key__" in one else one for one in samples]
