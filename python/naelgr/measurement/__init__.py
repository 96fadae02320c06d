"""The one estimator of each measurement, for streams, single windows and training alike."""
