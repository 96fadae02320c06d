"""One module for each family of waveforms. `registry.py` finds them."""
