"""Images."""

from dsroundtrip_strategies._example import Family

IMAGE_FAMILIES: dict[str, Family] = {}
