"""Name a burst: the ensemble's decision, and the whole chain without GNU Radio."""
