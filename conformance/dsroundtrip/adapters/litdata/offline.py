"""Runs in a worker once litdata is imported."""

import sys

# Up to 0.2.58, litdata asks the network for a newer version whatever the settings say.
if "litdata.helpers" in sys.modules:
    vars(sys.modules["litdata.helpers"])["_get_newer_version"] = lambda version: None
