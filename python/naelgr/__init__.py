"""Find pulses in radio samples and name their modulation."""
