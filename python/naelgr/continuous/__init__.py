"""The scale of seconds: signals that never stop, and trains too faint to show a single pulse."""
