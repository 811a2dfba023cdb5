"""The event format: a pure function from the bytes of input records to the bytes of output records."""

from stream.events.fields import TextField, parse_text_fields
from stream.events.model import Model
from stream.events.outcomes import Batch, DeadLetter, Reason, RegistryUnavailable, Skipped
from stream.events.outputs import Reading, read_output
from stream.events.settings import EventSettings
from stream.events.surveys import Survey, survey, visible_texts
from stream.events.transformer import Transformer

__all__ = [
    "Batch",
    "DeadLetter",
    "EventSettings",
    "Model",
    "Reading",
    "Reason",
    "RegistryUnavailable",
    "Skipped",
    "Survey",
    "TextField",
    "Transformer",
    "parse_text_fields",
    "read_output",
    "survey",
    "visible_texts",
]
