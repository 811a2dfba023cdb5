"""Sends dead letters back to their input topics, each of them once.

Progress is the committed offsets of a group of its own. It is saved only after the broker has confirmed
what was sent, so a replay that is cut short may repeat letters but never skips one.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from stream import headers
from stream.errors import BrokerError
from stream.kafka import offsets
from stream.kafka.client import REQUEST_SECONDS, Client
from stream.kafka.lag import resume_position
from stream.kafka.sender import ANY_PARTITION, Sender
from stream.kafka.topics import TopicSettings

# At most this many letters are sent again after a replay was killed.
LETTERS_BETWEEN_COMMITS = 5000


@dataclass
class Bookmark:
    """One partition's progress. Every letter before `offset` is done, and so is every letter of a reason
    before its entry in `ahead`. That lets one reason be replayed while the others wait."""

    offset: int
    ahead: dict[str, int] = field(default_factory=dict)

    def is_done(self, offset: int, reason: str) -> bool:
        return offset < max(self.offset, self.ahead.get(reason, 0))

    def advance(self, offset: int, only_reason: str | None) -> None:
        if only_reason is None:
            self.offset = max(offset, self.offset)
            self.ahead = {reason: own for reason, own in self.ahead.items() if own > self.offset}
        else:
            self.ahead[only_reason] = max(offset, self.ahead.get(only_reason, 0))


@dataclass
class Tally:
    sent: int = 0
    by_reason: Counter[str] = field(default_factory=Counter)
    failed: int = 0
    from_other_topics: int = 0


class Replay:
    """`on_failure` is told of each letter that cannot be sent. That letter stays in its topic."""

    def __init__(
        self, settings: TopicSettings, only_reason: str | None, on_failure: Callable[[str], None]
    ) -> None:
        self._tally = Tally()
        self._settings = settings
        self._topic = settings.dead_letter_topic
        self._group = f"{settings.group_id}-replay"
        self._only_reason = only_reason
        self._on_failure = on_failure
        self._bookmarks: dict[int, Bookmark] = {}
        self._originals: Consumer | None = None
        self._cleanup = ExitStack()

    def run(self, *, again: bool = False, dry_run: bool = False) -> Tally:
        with self._cleanup:
            client = Client(Consumer, self._settings, {"group.id": self._group, **offsets.READING_OPTIONS})
            consumer = self._cleanup.enter_context(closing(client.handle))
            # The ends are fixed now, so a letter that fails again is not sent round for ever.
            held = offsets.offset_ranges(consumer, self._topic, client.partitions(self._topic))
            self._bookmarks = {partition: Bookmark(kept.start) for partition, kept in held.items()}
            self._load_progress(consumer, held)
            letters = self._due_letters(consumer, held, again)
            if dry_run:
                self._tally.sent = sum(1 for _ in letters)
            else:
                self._send_all(consumer, letters)
        return self._tally

    def _send_all(self, consumer: Consumer, letters: Iterator[Message]) -> None:
        senders = {topic: Sender(self._settings, topic, self._fail) for topic in self._settings.input_topics}

        def confirm_and_save() -> None:
            for sender in senders.values():
                sender.flush()
            self._save_progress(consumer)

        # A missing right to commit must show before anything is sent.
        self._save_progress(consumer)
        for count, letter in enumerate(letters, 1):
            self._send(senders[self._source_of(letter)], letter)
            if count % LETTERS_BETWEEN_COMMITS == 0:
                confirm_and_save()
        confirm_and_save()
        self._tally.sent = sum(sender.confirmed for sender in senders.values())

    def _source_of(self, letter: Message) -> str:
        """A letter that does not say is taken to be of the first input topic."""
        topic = _header(letter, headers.SOURCE_TOPIC)
        return self._settings.input_topics[0] if topic is None else topic

    def _due_letters(self, consumer: Consumer, held: dict[int, range], again: bool) -> Iterator[Message]:
        for partition, bookmark in self._bookmarks.items():
            wanted = held[partition] if again else range(bookmark.offset, held[partition].stop)
            for offset, letter in _read(consumer, self._topic, partition, wanted):
                reason = _header(letter, headers.ERROR_REASON) or "unknown"
                is_due = self._only_reason in (None, reason) and (
                    again or not bookmark.is_done(offset, reason)
                )
                bookmark.advance(offset + 1, self._only_reason)
                if is_due and self._source_of(letter) not in self._settings.input_topics:
                    self._tally.from_other_topics += 1
                elif is_due:
                    self._tally.by_reason[reason] += 1
                    yield letter

    def _send(self, sender: Sender, letter: Message) -> None:
        label = f"the dead letter at partition {letter.partition()}, offset {letter.offset()}"
        partition = _number(letter, headers.SOURCE_PARTITION)
        record: Message | None = letter
        if _header(letter, headers.ERROR_POINTER):
            record = self._original(
                self._source_of(letter), partition, _number(letter, headers.SOURCE_OFFSET)
            )
        if record is None:
            self._fail(label, "it only points to its record, which the input topic no longer holds")
            return
        kept = [header for header in _headers(record) if not header[0].startswith(headers.RESERVED_PREFIX)]
        # Its old partition is where its key lives, whichever partitioner the platform uses.
        if partition is None or partition not in sender.partitions:
            partition = ANY_PARTITION
        sender.send(label, record.value(), record.key(), kept, partition)

    def _original(self, topic: str, partition: int | None, offset: int | None) -> Message | None:
        if partition is None or offset is None:
            return None
        if self._originals is None:
            client = Client(Consumer, self._settings, {"group.id": self._group, **offsets.PEEKING_OPTIONS})
            self._originals = self._cleanup.enter_context(closing(client.handle))
            client.partitions(topic)
        found = dict(offsets.first_records(self._originals, topic, {partition: offset}, REQUEST_SECONDS))
        if partition not in found:
            raise BrokerError(
                f"cannot read partition {partition} of {topic!r}, to which a dead letter points: "
                "it must exist, and this user needs Read on it"
            )
        record = found[partition]
        return record if record is not None and record.offset() == offset else None

    def _fail(self, label: str, reason: str) -> None:
        self._tally.failed += 1
        self._on_failure(f"{label} was not sent: {reason}")

    def _load_progress(self, consumer: Consumer, held: dict[int, range]) -> None:
        for commit in offsets.commits(consumer, self._group, self._topic, list(held)):
            kept = held[commit.partition]
            ahead = json.loads(commit.metadata) if commit.metadata and commit.metadata[0] == "{" else {}
            self._bookmarks[commit.partition] = Bookmark(
                resume_position(kept.start, kept.stop, commit.offset),
                {reason: offset for reason, offset in ahead.items() if offset <= kept.stop},
            )

    def _save_progress(self, consumer: Consumer) -> None:
        progress = [
            TopicPartition(self._topic, partition, bookmark.offset, json.dumps(bookmark.ahead))
            for partition, bookmark in self._bookmarks.items()
        ]
        try:
            offsets.without_errors(consumer.commit(offsets=progress, asynchronous=False))
        except KafkaException as error:
            if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise BrokerError(f"not authorized to read {self._topic!r}: grant this user Read") from None
            raise offsets.group_failure(self._group, error.args[0]) from None


def _read(consumer: Consumer, topic: str, partition: int, wanted: range) -> Iterator[tuple[int, Message]]:
    if not wanted:
        return
    consumer.assign([TopicPartition(topic, partition, wanted.start)])
    while (record := consumer.poll(REQUEST_SECONDS)) is not None:
        if (error := record.error()) is not None and error.code() != KafkaError._PARTITION_EOF:
            raise BrokerError(f"cannot read the topic {topic!r}: {error.str()}")
        if error is not None or (offset := record.offset()) is None or offset >= wanted.stop:
            return
        yield offset, record
    raise BrokerError(f"cannot read the topic {topic!r}: no answer for its partition {partition}")


def _headers(record: Message) -> list[tuple[str, str | bytes | None]]:
    given = record.headers() or []
    return list(given.items() if isinstance(given, dict) else given)


def _header(record: Message, name: str) -> str | None:
    value = dict(_headers(record)).get(name)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _number(record: Message, name: str) -> int | None:
    value = _header(record, name)
    return int(value) if value and value.isdecimal() else None
