"""What is already known, the baseline and the regression catalogue, and how a run is held to it."""
