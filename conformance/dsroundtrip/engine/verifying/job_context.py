"""What every job of a run is told about the two sides."""

from dsroundtrip.core.pairing.rule import DATASET
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.engine.verifying.subject import Subject
from dsroundtrip.runtime.sources.formats import DESCRIBED
from dsroundtrip.runtime.sources.readers import shortened_paths
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.actions import JobContext
from dsroundtrip.worker.verifying.lines import RowFiles


def job_context(plan: VerifyPlan, subject: Subject) -> JobContext:
    # What a reader declares of its values does not hold of their hashes.
    typical = next((shard for shard in subject.sides[DATASET].shards if shard.rows != 0 and not shard.hashing), None)
    files = {name: _files_of(side) for name, side in subject.sides.items()}
    key = None if plan.key is None else subject.fields[0]
    return JobContext(
        plan.adapter,
        subject.fields,
        subject.text_sides,
        subject.meanings,
        typical,
        plan.deadline,
        files,
        key,
        plan.intended,
    )


def _files_of(side: CountedSource) -> RowFiles:
    """Where code or `load_dataset` gives the rows, no one file is known to hold them, so the side stands for it."""
    if side.source.is_code or side.source.format is DESCRIBED or "builder" in side.source.options:
        return RowFiles([side.source.name], [0])
    firsts: list[int] = []
    names: list[str] = []
    for first, shard in zip(side.firsts, side.shards, strict=False):
        name = shortened_paths(shard.file)
        if shard.rows != 0 and names[-1:] != [name]:
            firsts.append(first)
            names.append(name)
    return RowFiles(names, firsts)
