"""Measure a model under the protocols of docs/measurements.md, and report."""
