"""Read recordings as people have them, and write results that other tools read."""
