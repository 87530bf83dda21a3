"""Runs cases through adapters, and yields their outcomes.

planned_examples    the corpus, or the user's samples
generated_examples  those that Hypothesis draws for this run
targets             each adapter on each set of versions
selection           the cases and routes that a target takes
run                 the runner. `examine` runs one family, and confirms what is surprising
cross_version       reading what another cell wrote
circuit_breaker     gives up on a target that fails on everything
early_results       a first word on a user's rows, while the rest is still running
preloading          what each cell's worker imports
skips               why an example was left out
unchecked           what was asked for and could not be checked
"""
