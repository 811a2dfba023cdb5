"""The newest records of the input topics as JSON events. No group is joined and no schema registered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from stream.commands.support.files import BATCH_BYTES, BATCH_LINES, InputError, progress_bar
from stream.commands.support.lines import LineReader
from stream.commands.support.posts import READ_ONLY, Events, Posts
from stream.events import Batch, DeadLetter, Skipped
from stream.kafka.admin import require_topics
from stream.settings import Settings, load
from stream.terminal import complain, counted


class _TopicReader(LineReader):
    """Odd records are everyday life on a topic, so they are only counted."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(False, [field.path for field in settings.fields], "record")
        self.reasons: Counter[str] = Counter()
        self._topic = settings.input_topic

    def report(self, numbers: Sequence[int], batch: Batch) -> None:
        self.good_lines += len(numbers) - len(batch.dead_letters)
        self._without_text += list(batch.skipped.values()).count(Skipped.NO_TEXT)
        self.reasons.update(letter.reason for letter in batch.dead_letters.values())

    def sum_up(self) -> int:
        if not self.found_text:
            raise InputError(f"no text was found in {self._topic}; `atn check` says what its records hold")
        if self.reasons:
            count = counted(self.reasons.total(), "record")
            complain(f"{count} of {self._topic} left out: {', '.join(self.reasons)}")
        return 0


@contextmanager
def open_topics(config: Path | None, count: int, show_progress: bool = True, **flags: Any) -> Iterator[Posts]:
    """A missing topic is reported at once, before the first batch is asked for."""
    settings = load(Settings, config, **flags)
    require_topics(settings, settings.input_topics)
    reader = _TopicReader(settings)
    as_json = settings.model_copy(update=READ_ONLY | {"value_format": "json"})
    yield Posts(as_json, reader, _batches(_events(settings, count, reader), settings, count, show_progress))


def _events(settings: Settings, count: int, reader: _TopicReader) -> Iterator[bytes]:
    # It imports Faust, which a run on a file does without.
    from stream.history.sampling import newest_records

    codec = settings.codec()
    for topic in settings.input_topics:
        for value, headers in newest_records(settings, topic, f"{settings.group_id}-discover", count):
            if value is None:
                continue
            if settings.value_format == "json":
                yield value
            elif isinstance(event := codec.read(value, headers), DeadLetter):
                reader.reasons[event.reason] += 1
            else:
                try:
                    # Only the strings matter, so whatever JSON cannot hold may go.
                    yield orjson.dumps(event.tree, default=lambda _: None, option=orjson.OPT_NON_STR_KEYS)
                except orjson.JSONEncodeError:
                    reader.reasons["undecodable"] += 1


def _batches(
    events: Iterator[bytes], settings: Settings, count: int, show_progress: bool
) -> Iterator[Events]:
    batch: list[bytes] = []
    size = done = 0
    with progress_bar("records", count * len(settings.input_topics), show_progress) as show:
        for done, event in enumerate(events, 1):
            batch.append(event)
            size += len(event)
            if len(batch) == BATCH_LINES or size >= BATCH_BYTES:
                yield range(done - len(batch) + 1, done + 1), batch
                show(done, done)
                batch, size = [], 0
    if batch:
        yield range(done - len(batch) + 1, done + 1), batch
