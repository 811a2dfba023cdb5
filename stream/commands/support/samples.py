"""The texts of a file or of the input topics' newest records, in batches and with a progress bar."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from stream.commands.support.files import (
    BATCH_BYTES,
    BATCH_LINES,
    InputError,
    open_input,
    progress_bar,
    read_batches,
)
from stream.commands.support.lines import LineReader
from stream.events import DeadLetter, visible_texts
from stream.kafka.admin import require_topics
from stream.kafka.sampling import Headers, newest_records
from stream.settings import HostSettings, Settings
from stream.terminal import complain, counted

Records = list[tuple[bytes | None, Headers]]


def texts_of_file(path: Path, settings: HostSettings, plain: bool) -> Iterator[list[str]]:
    reader = LineReader(plain, settings.text_fields)
    with open_input(path) as file:
        batches = (reader.events(lines)[1] for lines in read_batches(file, show_progress=True))
        outcomes = (visible_texts(settings, values) for values in batches)
        yield from _texts(outcomes, str(path), "see --text-fields, or --plain for lines of text")


def texts_of_topics(settings: Settings, count: int) -> Iterator[list[str]]:
    """A missing topic is reported at once, before the first batch is asked for."""
    require_topics(settings, settings.input_topics)
    outcomes = (visible_texts(settings, *zip(*batch, strict=True)) for batch in _batches(settings, count))
    return _texts(outcomes, settings.input_topic, "`atn check` says what its records hold")


def _batches(settings: Settings, count: int) -> Iterator[Records]:
    batch: Records = []
    size = done = 0
    with progress_bar("records", count * len(settings.input_topics), is_wanted=True) as show:
        for topic in settings.input_topics:
            for value, headers in newest_records(settings, topic, f"{settings.group_id}-discover", count):
                batch.append((value, headers))
                size += len(value or b"") + sum(len(content or b"") for _, content in headers)
                if len(batch) == BATCH_LINES or size >= BATCH_BYTES:
                    yield batch
                    done += len(batch)
                    show(done, done)
                    batch, size = [], 0
    if batch:
        yield batch


def _texts(
    outcomes: Iterable[tuple[list[str], list[DeadLetter]]], source: str, advice: str
) -> Iterator[list[str]]:
    reasons: Counter[str] = Counter()
    has_text = False
    for texts, dead_letters in outcomes:
        reasons.update(letter.reason for letter in dead_letters)
        has_text = has_text or bool(texts)
        yield texts
    if not has_text:
        raise InputError(f"no text was found in {source}; {advice}")
    if reasons:
        complain(f"{counted(reasons.total(), 'record')} of {source} left out: {', '.join(reasons)}")
