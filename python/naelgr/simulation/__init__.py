"""Simulated signals: radar waveforms, other traffic, the channel and whole scenes."""
