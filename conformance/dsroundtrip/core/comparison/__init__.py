"""What differs between what was written and what came back: `rows` for a dataset, `compare` for a value."""
