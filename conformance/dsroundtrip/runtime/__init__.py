"""What the host needs to run code in a cell: its environment, its processes, and the user's files."""
