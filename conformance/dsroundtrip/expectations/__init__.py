"""What is already known, and whether a run is worse than that. Outcomes go in and verdicts come out."""
