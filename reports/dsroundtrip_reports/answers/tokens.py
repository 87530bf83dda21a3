"""What the answer of verify says of a token cache, and of a vocabulary."""

from collections.abc import Iterator, Sequence

from ..record import Finding, Verification
from ..text import count, listed

_ADVICE = {
    "narrow dtype": "Larger ids may have wrapped around into others. Write the ids again with a wider dtype.",
    "token id": "No embedding fits such an id. Check the tokenizer, and that --vocab-size counts its added tokens.",
}
# Those of the findings that --vocab-size makes.
DETAILS = tuple(_ADVICE)


def clauses(checked: Verification) -> str:
    """They go on from a verdict that passes."""
    found = ""
    if checked.vocabulary:
        found += f", and all ids are in the vocabulary of {checked.vocabulary.size:,}"
    if (cache := checked.token_cache) and cache.never_served:
        verb = "is" if cache.never_served == 1 else "are"
        found += f"; {cache.never_served:,} of {count(cache.tokens, 'token')} {verb} never served"
    return found


def lead(checked: Verification) -> Iterator[str]:
    if (cache := checked.token_cache) is None:
        return
    tokens = count(cache.tokens, "token")
    if cache.never_served is None:
        yield (
            f"It holds {tokens}. TokensLoader never serves those at the end of a chunk that do not fill a block. "
            "To count them, add --block-size N with the block_size that you train with."
        )
    elif cache.block_size and cache.never_served:
        yield f"TokensLoader drops the last tokens of each chunk, which do not fill a block of {cache.block_size:,}."
    elif cache.block_size:
        yield f"It holds {tokens}, and TokensLoader serves them all in blocks of {cache.block_size:,}."
    elif not cache.never_served:
        yield f"It holds {tokens}, and each is in a document."


def advice(checked: Verification, findings: Sequence[Finding]) -> Iterator[str]:
    yield from (text for detail, text in _ADVICE.items() if any(one.detail == detail for one in findings))
    if checked.token_cache and any(one.kind == "shape" and one.rows_affected == checked.compared for one in findings):
        yield (
            "Each document has another length than in the source. If the writer adds an id to each, as --append-eod "
            "does, give a Python source that adds it too."
        )


def what_was_checked(checked: Verification) -> Iterator[str]:
    if checked.vocabulary and (fields := checked.vocabulary.fields):
        skipped = " A label of -100 passes." if any(field.endswith("labels") for field in fields) else ""
        yield f"--vocab-size checked the ids in {listed(fields)}.{skipped}"
