"""The hashes that a seal holds. `docs/seal-format.md` defines them, and users keep them: never change their bytes.

encoding    a value's bytes
row_hashes  a row's hashes, one for each field
"""
