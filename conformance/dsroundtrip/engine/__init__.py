"""The one engine behind every command and the Python API.

plan       what to run
examples   the corpus, or the user's samples
drawing    the examples that Hypothesis draws for this run
targets    each adapter on each set of versions
preloading what each cell's worker imports
select     the cases and routes that a target takes
run        the one runner: it yields outcomes, a family at a time, which `examine` has run and confirmed
early      a first word on a user's rows, while the rest is still running
attribute  the cause of each difference
cross      outcomes of reading what another cell wrote
survey     the one consumer: it judges outcomes, has `minimise` shrink what is new and `remedy` try the
           remedies, and drafts `findings`, to which `own_rows` adds the counts in a user's data
record     the run record
"""
