"""From a burst in a window of samples to its centred samples and its Choi-Williams image."""
