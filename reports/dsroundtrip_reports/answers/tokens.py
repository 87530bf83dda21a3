"""What the answer of verify says of a token cache, and of a vocabulary."""

import re
from collections.abc import Iterator, Sequence

from ..record import Finding, Verification
from ..text import count, listed

_ADVICE = {
    "narrow dtype": "Larger ids may have wrapped around into others. Write the ids again with a wider dtype.",
    "token id": "No embedding fits such an id. Check the tokenizer, and that --vocab-size counts its added tokens.",
}
# Those of the findings that --vocab-size makes.
DETAILS = tuple(_ADVICE)
_INT = re.compile(r"-?[0-9]{1,20}")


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
    if wrapped := next(filter(_wrapped_bits, findings), None):
        yield (
            f"A number has wrapped around, as a {_wrapped_bits(wrapped)}-bit dtype does to {wrapped.expected}. "
            "Write the dataset with a wider dtype."
        )
    if any(_changes_each_length(checked, one) for one in findings):
        yield (
            "Each document has another length than in the source. If the writer adds an id to each, as --append-eod "
            "does, give a Python source that adds it too."
        )


def is_advised(checked: Verification, finding: Finding) -> bool:
    """Whether `advice` gives its likely cause."""
    return finding.detail in _ADVICE or bool(_wrapped_bits(finding)) or _changes_each_length(checked, finding)


def _changes_each_length(checked: Verification, finding: Finding) -> bool:
    return bool(checked.token_cache) and finding.kind == "shape" and finding.rows_affected == checked.compared


def _wrapped_bits(finding: Finding) -> int:
    """The width of the ints that make the example's one number of the other, or 0."""
    if finding.regression or not all(_INT.fullmatch(text) for text in (finding.expected, finding.actual)):
        return 0
    wrote, read = int(finding.expected), int(finding.actual)
    for bits in (16, 32):
        is_cut = (wrote - read) % 2**bits == 0 and -(2 ** (bits - 1)) <= read < 2**bits
        if finding.kind == "value" and is_cut and wrote > read != 0:
            return bits
    return 0


def what_was_checked(checked: Verification) -> Iterator[str]:
    if checked.vocabulary and (fields := checked.vocabulary.fields):
        skipped = " A label of -100 passes." if any(field.endswith("labels") for field in fields) else ""
        yield f"--vocab-size checked the ids in {listed(fields)}.{skipped}"
