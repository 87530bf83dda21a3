"""Pieces of source for `project.store`, and other parts that these tests share."""

CHECK = ("check", "--adapter", "store.py")
CHECK_ROWS = (*CHECK, "--samples", "rows.jsonl")

# For the `releases` fixture.
IS_NEW = "import dsroundtrip_toy_store\nIS_NEW = dsroundtrip_toy_store.__version__ == '2'\n"

ROUNDED = "float(np.float32(item))"
GARBAGE = "2 + int.from_bytes(os.urandom(6), 'little') / 7"


def column(*values):
    return [{"x": value} for value in values]


def harming(hook="before", /, **fields):
    """A store's `before` or `after` that replaces each named field's `item` with an expression."""
    changes = ", ".join(f"{field!r}: lambda item: {expression}" for field, expression in fields.items())
    return (
        f"def {hook}(rows):\n"
        f"    changes = {{{changes}}}\n"
        "    return [{k: changes[k](item) if k in changes else item for k, item in row.items()} for row in rows]\n"
    )


def matrix(project, cells, adapters=("store.py",), samples=()):
    """Writes a matrix of `cells`, each a name and a requirement, and returns the command that runs it."""
    tables = "".join(f'[[cells]]\nname = "{name}"\nwith = ["{pin}"]\n' for name, pin in cells.items())
    project.file("matrix.toml", f"adapters = {list(adapters)}\nsamples = {list(samples)}\n{tables}")
    return "matrix", "--matrix", "matrix.toml"
