"""The parts of Kafka's protocol that the worker needs and aiokafka lacks."""

from collections import defaultdict
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.commit import OffsetFetchResponse_v3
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
# How soon added partitions are noticed. aiokafka's default is five minutes.
METADATA_MILLISECONDS = 5000
UNSTABLE_OFFSET_COMMIT = 88
# What aiokafka raises for a request that the broker is too old for.
NOT_SPOKEN = (NotImplementedError, errors.IncompatibleBrokerVersion)
# Kafka's own list, of which aiokafka has a third. CORRUPT_MESSAGE is left out: it can last for ever.
RETRIABLE = {
    3: "UNKNOWN_TOPIC_OR_PARTITION",
    5: "LEADER_NOT_AVAILABLE",
    6: "NOT_LEADER_OR_FOLLOWER",
    7: "REQUEST_TIMED_OUT",
    9: "REPLICA_NOT_AVAILABLE",
    13: "NETWORK_EXCEPTION",
    14: "COORDINATOR_LOAD_IN_PROGRESS",
    15: "COORDINATOR_NOT_AVAILABLE",
    16: "NOT_COORDINATOR",
    19: "NOT_ENOUGH_REPLICAS",
    20: "NOT_ENOUGH_REPLICAS_AFTER_APPEND",
    41: "NOT_CONTROLLER",
    51: "CONCURRENT_TRANSACTIONS",
    56: "KAFKA_STORAGE_ERROR",
    70: "FETCH_SESSION_ID_NOT_FOUND",
    71: "INVALID_FETCH_SESSION_EPOCH",
    72: "LISTENER_NOT_FOUND",
    74: "FENCED_LEADER_EPOCH",
    75: "UNKNOWN_LEADER_EPOCH",
    78: "OFFSET_NOT_AVAILABLE",
    80: "PREFERRED_LEADER_NOT_AVAILABLE",
    83: "ELIGIBLE_LEADERS_NOT_AVAILABLE",
    84: "ELECTION_NOT_NEEDED",
    88: "UNSTABLE_OFFSET_COMMIT",
    89: "THROTTLING_QUOTA_EXCEEDED",
    100: "UNKNOWN_TOPIC_ID",
    103: "INCONSISTENT_TOPIC_ID",
    106: "FETCH_SESSION_TOPIC_ID_ERROR",
    122: "SHARE_SESSION_NOT_FOUND",
    123: "INVALID_SHARE_SESSION_EPOCH",
    133: "SHARE_SESSION_LIMIT_REACHED",
}

# By topic and partition: an offset and its metadata.
Offsets = dict[tuple[str, int], tuple[int, str]]


class Membership(NamedTuple):
    """Who a worker is in one generation of its group."""

    generation: int
    member_id: str
    instance_id: str | None


class UnsupportedCompressionError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 76
    message = "UNSUPPORTED_COMPRESSION_TYPE"


class FencedInstanceError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 82
    message = "FENCED_INSTANCE_ID"


class InvalidRecordError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 87
    message = "INVALID_RECORD"


class ProducerFencedError(errors.BrokerResponseError):  # type: ignore[misc]
    errno = 90
    message = "PRODUCER_FENCED"


# Azure Event Hubs gives the second for a codec that it lacks.
CODEC_REFUSALS = (UnsupportedCompressionError, errors.UnsupportedForMessageFormatError)


def register_errors() -> None:
    """Or aiokafka would report ours as unknown, and give up on many that pass."""
    for error in (UnsupportedCompressionError, FencedInstanceError, InvalidRecordError, ProducerFencedError):
        errors.kafka_errors[error.errno] = error
    for code, name in RETRIABLE.items():
        known = errors.kafka_errors.get(code, errors.BrokerResponseError)
        if not known.retriable:
            facts = {"errno": code, "message": name, "retriable": True}
            errors.kafka_errors[code] = type(name.title().replace("_", ""), (known,), facts)


def raise_first(codes: Iterable[int], *details: str) -> None:
    if code := next(filter(None, codes), 0):
        raise errors.for_code(code)(*details)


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


class _TxnOffsetCommitResponseV3(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 28, 3
    _PARTITIONS = CompactArray(("partition", Int32), ("error_code", Int16), _TAGS)
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("errors", CompactArray(("name", _TEXT), ("partitions", _PARTITIONS), _TAGS)),
        _TAGS,
    )


class _TxnOffsetCommitRequestV3(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 28, 3
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _TxnOffsetCommitResponseV3
    _PARTITIONS = CompactArray(
        ("partition", Int32), ("offset", Int64), ("leader_epoch", Int32), ("metadata", _TEXT), _TAGS
    )
    SCHEMA = Schema(
        *[("transactional_id", _TEXT), ("group", _TEXT), ("producer_id", Int64), ("producer_epoch", Int16)],
        *[("generation", Int32), ("member_id", _TEXT), ("instance_id", _TEXT)],
        *[("topics", CompactArray(("name", _TEXT), ("partitions", _PARTITIONS), _TAGS)), _TAGS],
    )


class MemberTxnOffsetCommitRequest(Request[_TxnOffsetCommitRequestV3]):  # type: ignore[misc]
    """The first version that names the member, so that the group can refuse one that it has dropped."""

    API_KEY = 28

    def __init__(
        self,
        transactional_id: str,
        group: str,
        producer: tuple[int, int],
        member: Membership,
        offsets: Offsets,
    ) -> None:
        topics: dict[str, list[object]] = defaultdict(list)
        for (topic, partition), (offset, metadata) in offsets.items():
            topics[topic].append((partition, offset, ANY_CURRENT_EPOCH, metadata, {}))
        listed: list[object] = [(topic, partitions, {}) for topic, partitions in topics.items()]
        self._values = (transactional_id, group, *producer, *member, listed)

    def build(self, struct: Any) -> Any:
        return struct(*self._values, {})


class _OffsetFetchResponseV7(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 9, 7
    _PARTITIONS = CompactArray(
        *[("partition", Int32), ("offset", Int64), ("leader_epoch", Int32), ("metadata", _TEXT)],
        *[("error_code", Int16), _TAGS],
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("topics", CompactArray(("name", _TEXT), ("partitions", _PARTITIONS), _TAGS)),
        *[("error_code", Int16), _TAGS],
    )

    def as_aiokafka_reads_it(self) -> Any:
        topics = [
            (topic, [(number, offset, metadata, code) for number, offset, _, metadata, code, _ in commits])
            for topic, commits, _ in self.topics
        ]
        return OffsetFetchResponse_v3(self.throttle_time_ms, topics, self.error_code)


class _OffsetFetchRequestV7(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION = 9, 7
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _OffsetFetchResponseV7
    _TOPICS = CompactArray(("name", _TEXT), ("partitions", CompactArray(Int32)), _TAGS)
    SCHEMA = Schema(("group", _TEXT), ("topics", _TOPICS), ("require_stable", Boolean), _TAGS)


class StableOffsetFetchRequest(Request[_OffsetFetchRequestV7]):  # type: ignore[misc]
    """The first version that answers UNSTABLE_OFFSET_COMMIT while an offset is in an open transaction."""

    API_KEY = 9

    def __init__(self, group: str, topics: list[tuple[str, list[int]]]) -> None:
        self._group = group
        self._topics = topics

    def build(self, struct: Any) -> Any:
        return struct(self._group, [(*topic, {}) for topic in self._topics], True, {})


# By API key, the oldest version that will do. Both came with Kafka 2.5.
NEEDED_FOR_TRANSACTIONS = {
    request.API_KEY: request.API_VERSION for request in (_TxnOffsetCommitRequestV3, _OffsetFetchRequestV7)
}
