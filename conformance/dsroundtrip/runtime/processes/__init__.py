"""The worker processes of the cells, and the scheduling of work on them."""
