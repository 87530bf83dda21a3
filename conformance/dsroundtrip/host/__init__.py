"""The host's side of a cell: building its environment, and supervising its worker."""
