"""The side of `verify` that runs in a cell. `engine/verifying/` divides the work and reports it.

inspection     requests that look at a dataset before the work is divided
outline        one more: the fields and axes of a first row
contents       and one more: the forms in which the first rows hold their values
actions        what a job can be asked to do, as data
steps          the request that carries out a job, half a second at a time
tally          compares pairs of rows, and counts their differences
totals         what a step found, which the host adds up
fast_equality  shortcuts for rows that are identical
roundings      a shortcut for rows whose lists of floats are rounded
fingerprints   hashes by which a row finds its partner
spill          rows kept on disk until their partner comes
text_cells     a CSV's cells, read as the other side's types
"""
