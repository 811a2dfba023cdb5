"""Finds listed terms whatever covers them, for `Normalizer.matches`."""
