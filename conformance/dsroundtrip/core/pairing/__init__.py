"""Which row that came back belongs to which written one. `rule` is the place to start."""
