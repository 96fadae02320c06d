"""The scenes of the field protocols, which docs/field.md describes."""
