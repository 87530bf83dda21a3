"""The one engine behind the CLI, the Python API and nox: a `Plan` goes in, and a run record comes out."""
