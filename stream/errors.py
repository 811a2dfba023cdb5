"""Failures that the operator can fix. Each message is one line that names the cause."""


class StreamError(Exception):
    """The base of every error that this package raises on purpose."""


class SettingsError(StreamError):
    """A setting is missing, malformed or at odds with another."""


class BrokerError(StreamError):
    """The cluster is unreachable, refuses the credentials, or lacks a topic or a right."""


class WorkerError(StreamError):
    """A running worker cannot go on. What it has not acknowledged will be read again."""
