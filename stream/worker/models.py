"""The earlier home of `stream.hosting.models`, kept for code that imports it from here."""

from stream.hosting.models import ModelFile

__all__ = ["ModelFile"]
