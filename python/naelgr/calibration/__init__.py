"""Fits the constants that the other packages rely on."""
