"""The texts of a file of posts, for the commands that want no events back."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from normalizer import Result
from stream.commands.support.files import open_input, read_batches
from stream.commands.support.lines import LineReader
from stream.events import Transformer


class _Collector:
    """Stands in for the model, so that texts are found just as the worker finds them."""

    model_id = "none"

    def __init__(self) -> None:
        self.texts: list[str] = []

    def changes(self, texts: Sequence[str]) -> dict[int, Result]:
        self.texts += texts
        return {}


def read_texts(path: Path | None, reader: LineReader) -> Iterator[list[str]]:
    """In batches. `reader` reports the lines that hold none."""
    collector = _Collector()
    transformer = Transformer(collector, reader.paths)
    with open_input(path) as source:
        for lines in read_batches(source, show_progress=True):
            numbers, values = reader.events(lines)
            reader.report(numbers, transformer(values))
            texts, collector.texts = collector.texts, []
            yield texts
