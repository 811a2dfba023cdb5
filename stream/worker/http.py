"""The earlier home of `stream.hosting.status`, kept for code that imports it from here."""

from stream.hosting.status import StatusServer

__all__ = ["StatusServer"]
