"""Token ids: which field holds them, how many a cache never serves, and whether a vocabulary has them all."""

import functools
from collections.abc import Mapping
from dataclasses import replace

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.pairing.rule import DATASET, Side
from dsroundtrip.engine.verifying.passes import Found, Passes, total_of
from dsroundtrip.runtime.processes.connection import Died
from dsroundtrip.runtime.sources.readers import Readers
from dsroundtrip.runtime.sources.sides import CountedSource, ask
from dsroundtrip.worker.reading.batches import DocumentView, TokenCounts
from dsroundtrip.worker.verifying.actions import CheckIds
from dsroundtrip.worker.verifying.id_fields import FindIds, IdFields
from dsroundtrip.worker.verifying.vocabulary import ID_NAMES, is_labels
from dsroundtrip_reports.record import TokenCache, Vocabulary
from dsroundtrip_reports.text import listed, some

# Tokenizers put these beside the ids.
_NOT_IDS = ("mask", "position_ids", "token_type_ids", "word_ids", "offset_mapping", "length", "lengths")
_HEAD_SHARDS = 64


def _counts(side: CountedSource) -> list[TokenCounts]:
    """Empty unless it is a token cache."""
    return [shard.tokens for shard in side.shards if shard.tokens]


def _id_fields(side: CountedSource, readers: Readers, deadline: float) -> IdFields:
    try:
        return readers.do(functools.partial(ask, FindIds(deadline, side.shards[:_HEAD_SHARDS])))
    except Died:  # Reading the rows will meet that again, and report it.
        return IdFields(0, [], [], False, [])


def _likely(found: IdFields) -> list[str | None]:
    """The fields with a usual name for ids. Without one, all that may hold ids."""
    fields = [name for name in found.lists if not (name or "").endswith(_NOT_IDS)]
    named: list[str | None] = [name for end in ID_NAMES for name in fields if name and name.endswith(end)]
    return named or [name for name in fields if not is_labels(name)]


def _without_ids(side: CountedSource, found: IdFields) -> str:
    if found.names:
        return f"no field of {side.source.name} holds a list of token ids. It has {some(found.names, 8)}"
    return f"the rows of {side.source.name} are not lists of token ids"


def read_as_documents(sides: Mapping[Side, CountedSource], readers: Readers, deadline: float) -> list[str]:
    """Where a side is a token cache, has both give only their ids. Returns notes on what that leaves out."""
    if not any(map(_counts, sides.values())):
        return []
    notes: list[str] = []
    fields: dict[Side, str | None] = {}
    nested: list[str] = []
    for name, side in sides.items():
        if counts := _counts(side):
            fields[name], is_nested = None, any(one.has_sequences for one in counts)
        else:
            found = _id_fields(side, readers, deadline)
            field = fields[name] = _document_field(side, found)
            is_nested = field in found.nested
            if field is not None:
                others = [other for other in found.names if other != field]
                rest = f", and not {some(others, 5)}" if others else ""
                notes.append(f"Of {side.source.name}, the field {field} was compared{rest}.")
        if is_nested:
            nested.append(side.source.name)
    if len(nested) == 1:
        notes.append(f"Only {nested[0]} divides documents into sequences, so those were joined to be compared.")
    for name, side in sides.items():
        view = DocumentView(fields[name], keeps_sequences=len(nested) == len(sides))
        side.shards = [replace(shard, documents=view) for shard in side.shards]
    return notes


def _document_field(side: CountedSource, found: IdFields) -> str | None:
    fields = _likely(found)
    if not found.rows:
        return None
    if not fields:
        raise DsroundtripError(
            f"a token cache is compared with token ids, and {_without_ids(side, found)}. "
            "Give a Python source that tokenizes each document as the cache's writer did."
        )
    if len(fields) > 1 and "input_ids" not in fields:
        raise DsroundtripError(
            f"a token cache holds one list of ids for each document, and {side.source.name} has "
            f"{listed([name or 'bare lists' for name in fields])}. Leave out all but one with --ignore FIELD."
        )
    return "input_ids" if "input_ids" in fields else fields[0]


def require_no_key(sides: Mapping[Side, CountedSource], key: str | None) -> None:
    if key is not None and any(map(_counts, sides.values())):
        raise DsroundtripError("a token cache has no field for --key. To pair documents in any order, use --unordered.")


def require_blocks(dataset: CountedSource, block_size: int | None) -> None:
    if block_size and not dataset.breaks and not any(one.is_cut_into_blocks for one in _counts(dataset)):
        raise DsroundtripError(
            f"--block-size is that of litdata's TokensLoader, and {dataset.source.name} is "
            f"{dataset.source.format.name} data. Leave it out."
        )


def counted_tokens(dataset: CountedSource, block_size: int | None) -> TokenCache | None:
    """None where it is no token cache, or its index cannot be trusted."""
    counts = _counts(dataset)
    if not counts or dataset.breaks or any(shard.flaws for shard in dataset.shards):
        return None
    total = sum(one.total for one in counts)
    if not counts[0].is_cut_into_blocks:
        return TokenCache(total, sum(one.in_no_document for one in counts))
    return TokenCache(total, sum(one.total % block_size for one in counts) if block_size else None, block_size)


def plan_id_check(dataset: CountedSource, vocab_size: int, readers: Readers, deadline: float) -> CheckIds:
    found = _id_fields(_as_stored(dataset), readers, deadline)
    fields = _likely(found)
    if found.is_flat or not found.rows:
        return CheckIds(vocab_size, [None])
    has_usual_name = any((name or "").endswith(ID_NAMES) for name in fields)
    if found.has_inner and not has_usual_name:
        fields = []
    elif not fields:
        raise DsroundtripError(f"--vocab-size: {_without_ids(dataset, found)}.")
    elif len(fields) > 1 and not has_usual_name:
        names = listed([name or "bare lists" for name in fields])
        raise DsroundtripError(f"--vocab-size: any of {names} may hold the ids. Leave out others with --ignore FIELD.")
    known = [*found.plain, *filter(None, found.lists)]
    return CheckIds(vocab_size, [*fields, *filter(is_labels, found.lists)], known)


def _as_stored(side: CountedSource) -> CountedSource:
    return replace(side, shards=[replace(shard, documents=None, labels={}) for shard in side.shards])


def check_vocabulary(passes: Passes, dataset: CountedSource, action: CheckIds, found: Found) -> None:
    """One more pass over the dataset, which adds what it finds to `found`."""
    jobs = passes.jobs(action, {DATASET: _as_stored(dataset)}, dataset.rows)
    results = passes.run("Checking the ids", jobs, dataset.expected_rows)
    totals = total_of(results)
    found.totals.ways.update(totals.ways)
    found.totals.outside_vocabulary = totals.outside_vocabulary
    found.totals.more_id_fields = totals.more_id_fields
    found.lines = [*found.lines, *results]
    if not totals.compared and not passes.readers.is_interrupted:
        found.unchecked.append(f"--vocab-size: no token id was found in {dataset.source.name}.")


def checked_vocabulary(action: CheckIds, found: Found) -> Vocabulary:
    fields = [name for name in action.fields if name is not None] + sorted(found.totals.more_id_fields)
    return Vocabulary(action.vocab_size, fields, found.totals.outside_vocabulary)
