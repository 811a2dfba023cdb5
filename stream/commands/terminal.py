"""The earlier home of `stream.terminal`, kept for code that imports it from here."""

from stream.terminal import complain, counted, printable, stderr, stdout, without_controls

__all__ = ["complain", "counted", "printable", "stderr", "stdout", "without_controls"]
