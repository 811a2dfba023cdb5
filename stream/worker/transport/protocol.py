"""The parts of Kafka's protocol that the worker needs and aiokafka lacks."""

from io import BytesIO
from typing import Any

from aiokafka import errors
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    Array,
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    String,
    TaggedFields,
)

NO_TOPIC_ID = bytes(16)
# Who asks, where a broker would give its own id.
A_CONSUMER = -1
ANY_CURRENT_EPOCH = -1


class UnsupportedCompressionError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 76
    message = "UNSUPPORTED_COMPRESSION_TYPE"


class FencedInstanceError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 82
    message = "FENCED_INSTANCE_ID"


class InvalidRecordError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 87
    message = "INVALID_RECORD"


def register_errors() -> None:
    """Or aiokafka would report each of these as an unknown error."""
    for error in (UnsupportedCompressionError, FencedInstanceError, InvalidRecordError):
        errors.kafka_errors[error.errno] = error


class _TopicId:
    @staticmethod
    def encode(value: bytes) -> bytes:
        return value

    @staticmethod
    def decode(data: BytesIO) -> bytes:
        return data.read(len(NO_TOPIC_ID))

    @staticmethod
    def repr(value: bytes) -> str:
        return value.hex()


_TEXT = CompactString("utf-8")
_BROKER_IDS = CompactArray(Int32)
_TAGS = ("tags", TaggedFields)


class _MetadataResponseV10(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    _BROKERS = CompactArray(("id", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)
    _PARTITIONS = CompactArray(
        *[("error_code", Int16), ("partition", Int32), ("leader", Int32), ("leader_epoch", Int32)],
        *[("replicas", _BROKER_IDS), ("in_sync", _BROKER_IDS), ("offline", _BROKER_IDS), _TAGS],
    )
    _TOPICS = CompactArray(
        *[("error_code", Int16), ("name", _TEXT), ("id", _TopicId), ("is_internal", Boolean)],
        *[("partitions", _PARTITIONS), ("operations", Int32), _TAGS],
    )
    SCHEMA = Schema(
        *[("throttle_time_ms", Int32), ("brokers", _BROKERS), ("cluster_id", _TEXT), ("controller", Int32)],
        *[("topics", _TOPICS), ("operations", Int32), _TAGS],
    )

    def topic_ids(self) -> dict[str, str]:
        return {name: raw.hex() for code, name, raw, *_ in self.topics if not code and raw != NO_TOPIC_ID}


class _MetadataRequestV10(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _MetadataResponseV10
    SCHEMA = Schema(
        ("topics", CompactArray(("id", _TopicId), ("name", _TEXT), _TAGS)),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_operations", Boolean),
        ("include_topic_operations", Boolean),
        _TAGS,
    )


class TopicIdsRequest(Request[_MetadataRequestV10]):  # type: ignore[misc]
    """The first version of Metadata that has ids, which came with Kafka 2.8."""

    API_KEY = 3

    def __init__(self, topics: tuple[str, ...]) -> None:
        self._topics = topics

    def build(self, struct: Any) -> Any:
        return struct([(NO_TOPIC_ID, topic, {}) for topic in self._topics], False, False, False, {})


class _EpochEndResponseV3(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 23, 3
    _PARTITIONS = Array(("error_code", Int16), ("partition", Int32), ("epoch", Int32), ("end_offset", Int64))
    SCHEMA = Schema(
        ("throttle_time_ms", Int32), ("topics", Array(("name", String("utf-8")), ("partitions", _PARTITIONS)))
    )


class _EpochEndRequestV3(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 23, 3
    RESPONSE_TYPE = _EpochEndResponseV3
    _PARTITIONS = Array(("partition", Int32), ("current_epoch", Int32), ("epoch", Int32))
    SCHEMA = Schema(
        ("replica_id", Int32), ("topics", Array(("name", String("utf-8")), ("partitions", _PARTITIONS)))
    )


class EpochEndRequest(Request[_EpochEndRequestV3]):  # type: ignore[misc]
    """OffsetForLeaderEpoch: where the records of an earlier leader end in the present leader's log."""

    API_KEY = 23

    def __init__(self, topic: str, partition: int, epoch: int) -> None:
        self._topics = [(topic, [(partition, ANY_CURRENT_EPOCH, epoch)])]

    def build(self, struct: Any) -> Any:
        return struct(A_CONSUMER, self._topics)
