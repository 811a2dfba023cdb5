"""A librdkafka client whose waits are bounded and whose failures are explained."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Generic, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer
from confluent_kafka.admin import AdminClient, ClusterMetadata  # type: ignore[attr-defined]

from stream.errors import BrokerError
from stream.kafka import diagnosis
from stream.kafka.connection import ConnectionSettings
from stream.kafka.secrets import fetch_token
from stream.kafka.security import librdkafka_options

# Enough for a TLS and SASL handshake with a distant, busy cluster, and short enough to wait for.
REQUEST_SECONDS = 10.0
# The first attempt is short and each next one twice as long, so that a refusal is reported at once.
FIRST_ATTEMPT_SECONDS = 0.25
# A client that lives for months must not keep every error.
ERRORS_KEPT = 20

Handle = TypeVar("Handle", AdminClient, Consumer, Producer)


def attempts() -> Iterator[float]:
    """The timeout of each attempt at one request."""
    deadline = time.monotonic() + REQUEST_SECONDS
    seconds = FIRST_ATTEMPT_SECONDS
    while (remaining := deadline - time.monotonic()) > 0:
        yield min(seconds, remaining)
        seconds *= 2


class Client(Generic[Handle]):
    def __init__(
        self,
        kind: Callable[[dict[str, Any]], Handle],
        settings: ConnectionSettings,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = settings
        self._was_accepted = False
        self._errors: deque[KafkaError] = deque(maxlen=ERRORS_KEPT)
        if settings.sasl_mechanism == "OAUTHBEARER":
            # Inside librdkafka's constructor, a broken provider would show only as a timeout.
            fetch_token(settings)
        common = {
            "client.id": "atn",
            "allow.auto.create.topics": False,
            "error_cb": self._errors.append,
            "log_level": 0,
        }
        try:
            self.handle: Handle = kind({**librdkafka_options(settings), **common, **(options or {})})
        except KafkaException as error:
            raise BrokerError(f"cannot set up a Kafka client: {error.args[0].str()}") from None

    def partitions(self, topic: str) -> list[int]:
        """The partitions of a topic that must exist. Do not call it on a consumer that is reading."""
        metadata = self.metadata(topic).topics[topic]
        if metadata.error is None:
            return sorted(metadata.partitions)
        if metadata.error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise BrokerError(
                f"the topic {topic!r} does not exist at {self._settings.brokers}: create it, or name another"
            )
        if metadata.error.code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            raise BrokerError(f"not authorized to use the topic {topic!r}: grant this user an ACL on it")
        raise BrokerError(f"the topic {topic!r} is not available: {metadata.error.str()}")

    def metadata(self, topic: str | None = None) -> ClusterMetadata:
        """The brokers, with one topic or with all that this user may see."""
        self._errors.clear()
        for seconds in attempts():
            # Polling is what renews a token and reports errors.
            self.handle.poll(0)
            with suppress(KafkaException):
                cluster: ClusterMetadata = self.handle.list_topics(topic, timeout=seconds)
                self._was_accepted = True
                return cluster
            self.handle.poll(0)
            # A login that worked before may only have expired, and the next connection renews it.
            if not self._was_accepted and diagnosis.refusal(self._settings, self._errors):
                break
        raise BrokerError(diagnosis.explain(self._settings, self._errors))
