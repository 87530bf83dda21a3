"""Where cases come from, and how they shrink. Host only; samples are tagged JSON throughout."""
