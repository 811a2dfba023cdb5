"""The earlier home of `stream.hosting.runtime`, kept for code that imports it from here."""

from stream.hosting.runtime import release_freed_memory, tune_for_batches, tune_for_loading

__all__ = ["release_freed_memory", "tune_for_batches", "tune_for_loading"]
