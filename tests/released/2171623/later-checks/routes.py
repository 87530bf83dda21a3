"""A slow store with a quick route, which loses a row."""

from stores import Exact

write, read = Exact().write, Exact().read
families = ["uniform-scalars"]
cases = "few"
routes = {"quick": {"read": lambda path: read(path)[1:], "cases": "all"}}
