"""The hashes that a seal holds. They are a stored format, which `docs/seal-format.md` defines: never change their bytes.

encoding    a value's bytes
row_hashes  a row's hashes, one for each field
"""
