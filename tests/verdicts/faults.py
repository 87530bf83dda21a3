"""Every fault in `benchmarks/stores`, by name. It is apart from `planting`, so that no cell imports them all."""

from verdicts.planting import FILES, faults_in

FAULTS = faults_in(FILES)
