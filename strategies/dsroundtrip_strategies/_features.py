"""Families with declared features."""

from dsroundtrip_strategies._example import Family

FEATURE_FAMILIES: dict[str, Family] = {}
