"""Writes records to one topic, and accounts for each of them."""

from collections.abc import Callable, Sequence
from functools import partial

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from stream.errors import BrokerError
from stream.kafka.client import Client
from stream.kafka.connection import ConnectionSettings

# Long enough for a new leader to be elected, and short enough for a person to wait.
DELIVERY_SECONDS = 30
POLL_SECONDS = 0.1
ANY_PARTITION = -1
PRODUCER_OPTIONS = {
    "enable.idempotence": True,
    # The Java client's choice, so that a key lands where the platform's own producers put it.
    "partitioner": "murmur2_random",
    # The broker is the judge of size. It refuses whole batches, so a large record must travel alone.
    "batch.size": 16 * 1024,
    "queue.buffering.max.kbytes": 128 * 1024,
}
# What is wrong with one record. Any other error would befall the next record too.
REFUSALS = {
    KafkaError.MSG_SIZE_TOO_LARGE: "it is larger than the topic's max.message.bytes",
    KafkaError.INVALID_RECORD: "the broker finds it invalid, as a compacted topic does a record with no key",
}


def producer_options(settings: ConnectionSettings) -> dict[str, object]:
    return PRODUCER_OPTIONS | {
        # Unless told otherwise it compresses, since a dead letter may have fitted its topic only that way.
        "compression.type": settings.compression if "compression" in settings.model_fields_set else "lz4",
        "request.timeout.ms": int(settings.request_timeout * 1000),
        "message.timeout.ms": int(max(DELIVERY_SECONDS, 2 * settings.request_timeout) * 1000),
        "message.max.bytes": settings.max_request_bytes,
    }


class Sender:
    """`on_refusal` gets the label of a record that the topic will not take, and the reason."""

    def __init__(
        self,
        settings: ConnectionSettings,
        topic: str,
        on_refusal: Callable[[str, str], None],
        on_confirmed: Callable[[Message], None] | None = None,
    ) -> None:
        self._on_confirmed = on_confirmed
        self.confirmed = 0
        self._topic = topic
        self._on_refusal = on_refusal
        self._failure: KafkaError | None = None
        client = Client(Producer, settings, producer_options(settings))
        self.partitions = client.partitions(topic)
        self._producer = client.handle

    def send(
        self,
        label: str,
        value: bytes | None,
        key: bytes | None = None,
        headers: Sequence[tuple[str, str | bytes | None]] = (),
        partition: int = ANY_PARTITION,
    ) -> None:
        """Queue a record, waiting while the queue is full."""
        report = partial(self._account, label)
        while True:
            self._wait(self._producer.poll, 0)
            self._raise_if_failed()
            try:
                return self._producer.produce(
                    self._topic, value, key, partition, on_delivery=report, headers=list(headers)
                )
            except BufferError:
                self._wait(self._producer.poll, POLL_SECONDS)
            except KafkaException as error:
                self._account(label, error.args[0])
                return self._raise_if_failed()

    def flush(self) -> None:
        """Return when every record is confirmed or refused."""
        while self._failure is None and self._wait(self._producer.flush, POLL_SECONDS):
            pass
        self._raise_if_failed()

    def _wait(self, call: Callable[[float], int], seconds: float) -> int:
        """An error that ends the producer is raised by whichever call comes next."""
        try:
            return call(seconds)
        except KafkaException as error:
            self._failure = self._failure or error.args[0]
            return 0

    def _account(self, label: str, error: KafkaError | None, record: Message | None = None) -> None:
        if error is None:
            self.confirmed += 1
            if self._on_confirmed and record is not None:
                self._on_confirmed(record)
        elif error.code() in REFUSALS:
            self._on_refusal(label, REFUSALS[error.code()])
        elif self._failure is None:
            self._failure = error

    def _raise_if_failed(self) -> None:
        if self._failure is None:
            return
        self._producer.purge()
        if "authorization failed" in self._failure.str().lower():
            raise BrokerError(
                f"not authorized to write to the topic {self._topic!r}: grant this user Write, "
                "and on Amazon MSK WriteDataIdempotently on the cluster"
            )
        raise BrokerError(
            f"cannot write to the topic {self._topic!r}: {self._failure.str()}; "
            f"{self.confirmed:,} records were confirmed before that, and `atn check` may find the cause"
        )
