"""A folder for each library: its adapters, its regressions, and the `library.toml` that `registry` reads.

An adapter calls its library as its docs show, with its defaults, and never repairs a value. Adapters run inside cells,
and standalone scripts copy their functions, so they hold plain top-level definitions only.
"""
