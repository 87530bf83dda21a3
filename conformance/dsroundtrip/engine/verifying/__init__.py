"""`verify`: every row of a dataset that exists already, held against its source. `worker/verifying/` does the reading.

plan         what is to be verified, and how
running      one run, from open readers to its record
fitting      what one side does not store, taken from the other
subject      the two sides, and what their first rows say
media        one form for both sides' images, sounds and tar members
jobs         a range of rows for one reader, which goes on past a crash
job_context  what every job is told about the two sides
passes       divides a pass over all rows into jobs, and shows its progress
comparing    which passes a run takes
unordered    the passes for rows that do not lie in step
pairing      the rows' fingerprints and pairs in DuckDB, for the rule in `core/pairing/rule.py`
database     DuckDB, in little memory
leftovers    rows that have no partner, and rows that are out of order
naming       the cause of a difference, by writing its row again
sifting      holds each row that differs in one way to that cause
copies       shards that are copies of each other, by their `file_hashes`
tokens       the field that holds token ids, a cache's counts, and the pass for `--vocab-size`
risks        the known faults that a dataset's layout is open to
describing   the record, apart from its findings
recording    the record's counts
findings     the record's findings
"""
