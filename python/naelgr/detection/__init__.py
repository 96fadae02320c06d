"""Find bursts in a stream of samples, in time and frequency."""
