"""Where each record of a fetch goes, with which headers, and what is sent when a broker refuses it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import orjson
from confluent_kafka import murmur2

from stream import headers
from stream.errors import WorkerError
from stream.events import Skipped, Transformer
from stream.kafka.topics import PARTITIONS_PER_TOPIC, Inputs
from stream.settings import Settings
from stream.worker.records import Destination, Fetch, Headers, Outgoing, Refusal, UnreadRecord

# The dead-letter reasons that the broker causes. Those of the event format are `stream.events.Reason`.
TOO_LARGE = "too_large"
REFUSED = "refused"


class Cause(NamedTuple):
    reason: str
    message: str


class Shipment:
    """The outputs of one fetch. Making one calls the model."""

    def __init__(
        self, fetch: Fetch, transformer: Transformer, settings: Settings, partition_counts: Mapping[str, int]
    ) -> None:
        self.fetch = fetch
        self._transformer = transformer
        self._settings = settings
        self._partition_counts = partition_counts
        self._inputs = Inputs(settings.input_topics)
        self._source_headers: dict[int, Headers] = {}
        for number in fetch.positions:
            topic, partition = self._inputs.locate(number)
            self._source_headers[number] = [
                (headers.SOURCE_TOPIC, topic.encode()),
                (headers.SOURCE_PARTITION, b"%d" % partition),
            ]
        self._pointers: set[int] = set()

        self.inputs = [record.value for record in fetch.records]
        values = self.inputs.copy() if fetch.oversized else self.inputs
        for index in fetch.oversized:
            values[index] = None
        incoming = [record.headers for record in fetch.records] if transformer.reads_headers else None
        self.batch = transformer(values, incoming)
        self.batch.tombstones -= len(fetch.oversized)
        self.dead_letters = {index: Cause(*letter) for index, letter in self.batch.dead_letters.items()}
        if fetch.oversized:
            message = f"it unpacks to more than ATN_MAX_RECORD_BYTES, which is {settings.max_record_bytes}"
            self.dead_letters |= dict.fromkeys(fetch.oversized, Cause(TOO_LARGE, message))
        self.refusals: Counter[tuple[str, Refusal]] = Counter()

    def route(self) -> dict[Destination, list[Outgoing]]:
        """Every record to write, in the order of the fetch."""
        routes: dict[Destination, list[Outgoing]] = defaultdict(list)
        topic = self._settings.output_topic
        count = self._partition_counts[topic]
        by_partition: dict[int, list[Outgoing]] = defaultdict(list)
        added = self.batch.headers
        columns = zip(self.fetch.records, self.fetch.partitions, self.batch.outputs, strict=True)
        for index, (record, source, value) in enumerate(columns):
            if index in self.dead_letters:
                destination, letter = self._dead_letter(index)
                routes[destination].append(letter)
            else:
                key, kept = record.key, self._headers(record.headers, source, record.offset)
                if index in added:
                    kept = _with(kept, added[index])
                by_partition[_partition_for(key, source, count)].append(
                    (index, record.timestamp, key, value, kept)
                )
        return routes | {Destination(topic, number): records for number, records in by_partition.items()}

    def instead_of(
        self, refused: Outgoing, destination: Destination, refusal: Refusal
    ) -> tuple[Destination, Outgoing]:
        """The next best thing to send. Each step gives up as little as it can."""
        index, timestamp, key, value, kept_headers = refused
        self.refusals[destination.topic, refusal] += 1
        if index in self._pointers:
            raise WorkerError(f"the topic {destination.topic!r} refuses even a pointer: {refusal.value}")
        if index in self.dead_letters:
            return self._pointer(index)
        if refusal is Refusal.TIMESTAMP and timestamp is not None:
            return destination, (index, None, key, value, kept_headers)
        is_whole = self.batch.skipped.get(index) is not Skipped.TOO_LARGE
        if refusal is Refusal.TOO_LARGE and value and is_whole and (slim := self._slim(index, value)):
            self.batch.skipped[index] = Skipped.TOO_LARGE
            self.batch.outputs[index], kept_headers = slim
            return destination, (index, timestamp, key, self.batch.outputs[index], kept_headers)
        reason = TOO_LARGE if refusal is Refusal.TOO_LARGE else REFUSED
        self.dead_letters[index] = Cause(reason, f"the topic {destination.topic} refused it: {refusal.value}")
        return self._dead_letter(index)

    def _slim(self, index: int, output: bytes) -> tuple[bytes | None, Headers] | None:
        """The value and headers with each text only once, if the format can write that."""
        record = self.fetch.records[index]
        kept = self._headers(record.headers, self.fetch.partitions[index], record.offset)
        if (self._settings.value_format, self._settings.output_mode) == ("json", "add"):
            # This way needs no second call of the model.
            return self._transformer.without_added_text(output), kept
        slim = self._transformer([record.value], [record.headers], slim=True)
        return None if slim.dead_letters else (slim.outputs[0], _with(kept, slim.headers.get(0, [])))

    def _dead_letter(self, index: int) -> tuple[Destination, Outgoing]:
        record = self.fetch.records[index]
        if isinstance(record, UnreadRecord):
            return self._pointer(index)
        return self._to_dead_letter_topic(index, record.key, record.value, record.headers, [])

    def _pointer(self, index: int) -> tuple[Destination, Outgoing]:
        """Says where the record is. Its own key and headers are left out, as they may be what is large."""
        self._pointers.add(index)
        topic, partition = self._inputs.locate(self.fetch.partitions[index])
        place = {"topic": topic, "partition": partition, "offset": self.fetch.records[index].offset}
        key = ":".join(map(str, place.values())).encode()
        return self._to_dead_letter_topic(
            index, key, orjson.dumps(place), [], [(headers.ERROR_POINTER, b"true")]
        )

    def _to_dead_letter_topic(
        self, index: int, key: bytes | None, value: bytes | None, incoming: Headers, marks: Headers
    ) -> tuple[Destination, Outgoing]:
        topic, source = self._settings.dead_letter_topic, self.fetch.partitions[index]
        reason, message = self.dead_letters[index]
        letter_headers = [
            *self._headers(incoming, source, self.fetch.records[index].offset),
            (headers.ERROR_REASON, reason.encode()),
            (headers.ERROR_MESSAGE, message.encode()),
            *marks,
        ]
        self.batch.outputs[index] = value
        destination = Destination(topic, _partition_for(key, source, self._partition_counts[topic]))
        return destination, (index, None, key, value, letter_headers)

    def _headers(self, incoming: Headers, partition: int, offset: int) -> Headers:
        source = [*self._source_headers[partition], (headers.SOURCE_OFFSET, b"%d" % offset)]
        if not incoming:
            return source
        return [header for header in incoming if not header[0].startswith(headers.RESERVED_PREFIX)] + source


def _with(kept: Headers, added: list[tuple[str, bytes]]) -> Headers:
    """A header of the format, such as the schema's id, takes the place of the incoming one."""
    names = {name for name, _ in added}
    return [*(header for header in kept if header[0] not in names), *added]


def _partition_for(key: bytes | None, source_partition: int, count: int) -> int:
    """The Java client's choice for a key. Records without one stay together, and so in order."""
    return source_partition % PARTITIONS_PER_TOPIC % count if key is None else murmur2(key, count)
