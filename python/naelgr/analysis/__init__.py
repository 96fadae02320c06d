"""Whole recordings, one at a time or side by side."""
