"""Normalizes a span of the input again with the worker's pipeline, beside the workers and their group.

Progress is saved after the brokers have confirmed a batch, so a backfill that is killed repeats at most that.
"""

import hashlib
import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

from stream.events.settings import EventSettings
from stream.history.forwarder import Forwarder
from stream.history.log import Log
from stream.history.span import Progress, Span
from stream.history.successors import Ending, Successors, key_hash
from stream.settings import Settings
from stream.worker.records import Fetch

# Held to a rate, it writes this many batches a second, so that readers see no bursts.
PACED_BATCHES = 4


@dataclass
class Tally:
    """Of this run. `done` and `total` count offsets, of which not every one is a post."""

    total: int = 0
    done: int = 0
    written: int = 0
    ended: Counter[Ending] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)


def group_for(settings: Settings, model_id: str, since: str, until: str | None) -> str:
    """The same command, with the same model and settings, finds the progress of the one before."""
    shape = settings.model_dump_json(include={*EventSettings.model_fields, "input_topic", "output_topic"})
    digest = hashlib.sha256(f"{since} {until} {model_id} {shape}".encode()).hexdigest()
    return f"{settings.group_id}-backfill-{digest[:12]}"


class Backfill:
    def __init__(self, forwarder: Forwarder, span: Span, batch_size: int, rate: float | None) -> None:
        self.tally = Tally()
        self._forwarder = forwarder
        self._span = span
        self._rate = rate
        self._batch_size = batch_size if rate is None else max(1, min(batch_size, int(rate / PACED_BATCHES)))

    def run(self, topics: list[Progress], compacted: dict[str, bool]) -> Generator[None, None, None]:
        """Yields after each batch."""
        self._forwarder.start(self._span.name)
        for progress in topics:
            if progress.span != self._span:
                progress.begin(self._span)
        busy = [_busy_part(progress, self._span) for progress in topics]
        self.tally.total = sum(len(part) for parts in busy for part in parts.values())
        for progress, parts in zip(topics, busy, strict=True):
            log = progress.log
            starts = {partition: later.start for partition, later in log.since(self._span.since).items()}
            with closing(Successors(log, starts, compacted[log.topic])) as successors:
                for partition, part in parts.items():
                    yield from self._run_partition(progress, partition, part, successors)

    def _run_partition(
        self, progress: Progress, partition: int, busy: range, successors: Successors
    ) -> Iterator[None]:
        done_before = self.tally.done
        for fetch, position in progress.log.fetches(partition, progress.left[partition], self._batch_size):
            began = time.monotonic()
            posts = self._living_posts(fetch, partition, successors)
            with self._forwarder.uninterrupted():
                # 1. Write, and wait for the brokers.
                letters = self._forwarder.forward(posts).dead_letters
                self.tally.written += len(posts.records) - len(letters)
                self.tally.unreadable.update(cause.reason for cause in letters.values())
                # 2. Undo what a deletion or an edit has overtaken meanwhile.
                self._restore_endings(posts, progress.log, successors)
                # 3. Only now is the batch done with.
                progress.advance(partition, position)
            self.tally.done = done_before + len(range(busy.start, min(position, busy.stop)))
            yield
            if self._rate is not None:
                time.sleep(max(0, began + len(posts.records) / self._rate - time.monotonic()))

    def _living_posts(self, fetch: Fetch, partition: int, successors: Successors) -> Fetch:
        """A tombstone has nothing to read again, and a copy of it could delete a newer post."""
        kept = []
        for index, record in enumerate(fetch.records):
            if record.value is None or not self._span.holds(record.timestamp):
                continue
            if ending := successors.ending(
                key_hash(record.key), partition, record.offset, record.timestamp or 0
            ):
                self.tally.ended[ending] += 1
            else:
                kept.append(index)
        return replace(
            fetch,
            records=[fetch.records[index] for index in kept],
            sources=[fetch.sources[index] for index in kept],
            oversized={place for place, index in enumerate(kept) if index in fetch.oversized},
        )

    def _restore_endings(self, posts: Fetch, log: Log, successors: Successors) -> None:
        """A worker may have forwarded a post's end just before our copy. Then it is written once more."""
        keys = {key_hash(record.key) for record in posts.records}
        while overtaken := successors.catch_up(keys):
            keys = set()
            for partition, offset in overtaken:
                for newest, _ in log.fetches(partition, range(offset, offset + 1), 1):
                    self._forwarder.forward(newest)


def _busy_part(progress: Progress, span: Span) -> dict[int, range]:
    """Of the offsets that are left, those before the span's end. The rest is only looked through."""
    if span.until is None:
        return progress.left.copy()
    later = progress.log.since(span.until)
    return {
        each: range(left.start, min(left.stop, later[each].start)) for each, left in progress.left.items()
    }
