"""A module for the work of each command. `planning` turns options and settings into the plan that they take."""
