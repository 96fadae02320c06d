"""Rebuild the weights: simulated examples, and the three training stages."""
