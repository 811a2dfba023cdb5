"""A file of posts in any format as JSON events, for the commands that write no events back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from normalizer import Result
from stream.commands.support.files import open_input, progress_bar, read_batches
from stream.commands.support.formats import Format, choose_format, open_table
from stream.commands.support.lines import LineReader
from stream.settings import HostSettings
from stream.tables.columns import as_events
from stream.tables.table import Table

# Where a person finds each event, and the events.
Events = tuple[Sequence[int], list[bytes]]
# Nothing is written, so the settings that only shape the output are put out of play.
READ_ONLY = {"output_mode": "add", "include_edits": False, "include_signals": False, "include_matches": False}


class _Collector:
    """Stands in for the model, so that texts are found just as the worker finds them."""

    model_id = "none"

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.names: list[str] = []

    def changes(self, texts: Sequence[str], *, names: bool = False) -> dict[int, Result]:
        (self.names if names else self.texts).extend(texts)
        return {}

    def matches(self, texts: Sequence[str]) -> list[tuple[()]]:
        return [()] * len(texts)


class Posts(NamedTuple):
    # With the fields as the events spell them.
    settings: HostSettings
    # Is to hear what became of each batch, and sums up at the end.
    reader: LineReader
    batches: Iterator[Events]

    def texts(self) -> Iterator[list[str]]:
        """The prose that the model would be given to read, in batches."""
        return (texts for texts, _ in self.texts_and_names())

    def texts_and_names(self) -> Iterator[tuple[list[str], list[str]]]:
        collector = _Collector()
        transformer = self.settings.transformer(collector)
        for numbers, values in self.batches:
            self.reader.report(numbers, transformer(values))
            yield collector.texts, collector.names
            collector.texts, collector.names = [], []


@contextmanager
def open_posts(
    path: Path | None, settings: HostSettings, plain: bool, format: Format | None, show_progress: bool = True
) -> Iterator[Posts]:
    settings = settings.model_copy(update=READ_ONLY)
    format = choose_format(path, plain, format)
    with open_input(path) as source:
        if format is Format.JSONL:
            reader = LineReader(plain, [field.path for field in settings.fields])
            yield Posts(settings, reader, map(reader.events, read_batches(source, show_progress)))
            return
        with open_table(source, settings, format) as (table, settings):
            reader = LineReader(False, settings.text_fields, table.place)
            yield Posts(settings, reader, _rows(table, settings, show_progress))


def _rows(table: Table, settings: HostSettings, show_progress: bool) -> Iterator[Events]:
    with progress_bar("rows", table.size, show_progress) as show:
        for chunk in table.chunks([field.key for field in settings.fields]):
            # Like a blank line, an empty row is no post.
            filled = [index for index, row in enumerate(zip(*chunk.cells.values(), strict=True)) if any(row)]
            events = as_events(chunk.cells)
            yield [chunk.numbers[index] for index in filled], [events[index] for index in filled]
            show(chunk.numbers[-1], chunk.done)
