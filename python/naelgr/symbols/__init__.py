"""Recover the symbols of a PSK, QAM or ASK burst blindly, and test each constellation."""
