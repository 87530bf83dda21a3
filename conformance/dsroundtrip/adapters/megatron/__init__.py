"""Megatron's token files, which are only read."""
