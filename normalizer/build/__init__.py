"""Compiles Unicode data, the lexicon and an operator's lists into one model file."""

from normalizer.build.builder import build_model

__all__ = ["build_model"]
