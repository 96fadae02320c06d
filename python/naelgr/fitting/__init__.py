"""Fit waveforms to a burst coherently, for evidence and parameters."""
