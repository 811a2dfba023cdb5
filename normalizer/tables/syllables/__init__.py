"""Builds the tables of `normalizer.syllables`."""
