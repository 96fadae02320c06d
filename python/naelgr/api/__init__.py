"""What Python programs and notebooks call, with no flowgraph."""
