"""From the networks and the fits to a label and its probability."""
