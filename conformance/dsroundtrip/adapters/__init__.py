"""The built-in adapters. Each calls its library as its docs show, with its defaults, and never repairs a value.

They run inside cells, and standalone scripts copy their functions, so they hold plain top-level definitions only.
"""
