"""Cells: real environments, resolved and built with uv, and cached for each user."""
