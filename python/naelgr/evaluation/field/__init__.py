"""The field protocols: scenes of real bands through the whole chain, and their scores."""
