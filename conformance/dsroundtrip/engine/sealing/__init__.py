"""Seals. Writing one is `verify` without a source, and a copy is held against one as against any source.

sides     makes both sides give hashes in place of rows
meanings  what a schema says and the rows do not, such as the names of labels
forms     reads a copy's images and partitions in the form that was sealed
files     a dataset's files, and which of a copy's must be fetched again
findings  words a difference of hashes, which shows no value
writing   the run that writes a seal
"""
