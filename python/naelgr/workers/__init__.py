"""Other processes, since the threads of one share a core."""
