"""Values in context."""

from dsroundtrip_strategies._example import Family

CONTEXT_FAMILIES: dict[str, Family] = {}
