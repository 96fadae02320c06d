"""Blind estimators for signals that carry data, and the likelihoods that compare them."""
