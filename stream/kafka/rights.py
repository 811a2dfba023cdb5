"""What this user may do, in the broker's own words, so that a check writes nothing and joins no group."""

from confluent_kafka import KafkaException, TopicCollection
from confluent_kafka.admin import AclOperation, AdminClient  # type: ignore[attr-defined]

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, Client
from stream.kafka.offsets import group_failure

# Names such as "Read" and "Write", or None where the broker does not tell.
Rights = set[str] | None


def topic_rights(admin: Client[AdminClient], topic: str) -> Rights:
    if not _answers_admin_requests(admin, topic):
        return None
    answers = admin.handle.describe_topics(
        TopicCollection([topic]), include_authorized_operations=True, request_timeout=REQUEST_SECONDS
    )
    try:
        return _names(answers[topic].result().authorized_operations)
    except KafkaException as error:
        raise BrokerError(f"cannot describe the topic {topic!r}: {error.args[0].str()}") from None


def group_rights(admin: Client[AdminClient], group: str, topic: str) -> Rights:
    if not _answers_admin_requests(admin, topic):
        return None
    answers = admin.handle.describe_consumer_groups(
        [group], include_authorized_operations=True, request_timeout=REQUEST_SECONDS
    )
    try:
        return _names(answers[group].result().authorized_operations)
    except KafkaException as error:
        raise group_failure(group, error.args[0]) from None


def _answers_admin_requests(admin: Client[AdminClient], topic: str) -> bool:
    """The embedded broker names no controller, and librdkafka would wait for one."""
    cluster = admin.metadata(topic)
    return cluster.controller_id in cluster.brokers


def _names(operations: list[AclOperation] | None) -> Rights:
    return None if operations is None else {operation.name.capitalize() for operation in operations}
