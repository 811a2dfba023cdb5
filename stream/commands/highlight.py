"""The earlier home of `stream.highlight`, kept for code that imports it from here."""

from stream.highlight import READ_STYLE, TYPED_STYLE, highlight

__all__ = ["READ_STYLE", "TYPED_STYLE", "highlight"]
