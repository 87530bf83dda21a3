"""Builds a run's answer once. `terminal.py`, `summary.py` and `page.py` only draw it.

sections   what an answer is made of
evidence   a finding as an entry: its example, its remedy and its script
safety     what a library keeps, by kinds of data that a user would name
left_out   what was asked for, and did not run
frame      what any command may have to add: errors, what was not checked, the gate and notes
verify_advice, verify_damage, seal, tokens   parts of the answer of verify
the rest   a module for each question that a user can ask, each with a function `answer`
"""

from ..record import Run
from . import audit, bump, explore, libraries, like, repro, samples, store, sweep, verify
from .evidence import with_envelope
from .frame import framed
from .sections import Answer, Tone, Verdict

_TONES: dict[int, Tone] = {0: "good", 1: "bad", 2: "error"}


def answer_of(run: Run) -> Answer:
    return framed(run, with_envelope(run, _to_the_question(run)))


def tone_of(run: Run) -> Tone:
    return _TONES[run.exit_status]


def _to_the_question(run: Run) -> Answer:
    if run.verification:
        return verify.answer(run, run.verification)
    if run.audit:
        return audit.answer(run, run.audit)
    if run.bump:
        return bump.answer(run, run.bump)
    if run.sweep:
        return sweep.answer(run, run.sweep)
    if not run.cases_run:
        return Answer(Verdict("Could not run", ""))  # The frame says why.
    if run.command == "repro":
        return repro.answer(run)
    if run.command == "explore":
        return explore.answer(run)
    if run.like:
        return like.answer(run)
    if run.sources:
        return samples.answer(run)
    if any(not result.library for result in run.results):
        return store.answer(run)
    return libraries.answer(run)
