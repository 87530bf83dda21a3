"""A plug-in for dsroundtrip: an adapter that tests orjson, and a regression with its remedy."""
