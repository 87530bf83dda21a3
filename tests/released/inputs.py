"""What the released files were written from, beside the stores and settings that lie next to them."""

import toy_package as toy

# A baseline in `later-checks`, and the options that it gates.
LATER_CHECKS = {
    "indexing": ("--adapter", "stores.py:ShortLength", "--samples", "rows.jsonl"),
    "indexing-corpus": ("--adapter", "stores.py:ShortLength", "--seed", "1"),
    "new-process": ("--adapter", "stores.py:Forgetful", "--samples", "rows.jsonl"),
    "new-process-corpus": ("--adapter", "stores.py:Forgetful", "--seed", "1"),
    "order": ("--adapter", "stores.py:CutsToTheFirstLength", "--samples", "rows.jsonl"),
    "order-beside-known": ("--adapter", "stores.py:CutsAndRounds", "--samples", "rows.jsonl"),
}

# Baselines in the same folder, of what the release did see.
OTHER_GATES = {
    "large": ("--adapter", "stores.py:CutsAndRounds", "--samples", "large.py"),
    "quicker-route": ("--adapter", "routes.py", "--seed", "1"),
}

# Source, since the release's own interpreter evaluates it.
ENVELOPE_SAMPLES = """[
    {"pixels": torch.tensor([[1, 2], [3, 4]], dtype=torch.uint8), "codes": [4], "note": None},
    {"pixels": torch.tensor([[5]], dtype=torch.uint8), "codes": (7, 8.5), "mask": np.array([1, 0], ">i2")},
    {"raw": b"ab", "pixels": torch.zeros((0, 2), dtype=torch.uint8)},
]"""


def toy_wheels(folder, new_stored=toy.NONE_TO_ZERO):
    """Release 2 mends one fault, brings another, and writes files that release 1 cannot read."""
    toy.wheel(folder / "wheels", "1", stored=toy.CUTS_LISTS)
    toy.wheel(folder / "wheels", "2", stored=new_stored, file="v2", readable=("v1", "v2"))
