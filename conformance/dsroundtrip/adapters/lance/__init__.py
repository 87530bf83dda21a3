"""The adapter that tests Lance."""
