"""aiokafka's errors, in words that name the fix."""

from aiokafka import errors

from stream.settings import Settings
from stream.worker.transport import protocol


def explain(error: BaseException, settings: Settings) -> str | None:
    """None for an error that is not Kafka's."""
    match error:
        case errors.GroupAuthorizationFailedError():
            return f"not authorized to use the group {settings.group_id!r}: grant this user Read on it"
        case errors.TopicAuthorizationFailedError():
            topic = next(
                (topic for topic in settings.topics if _is_named(topic, error)), settings.input_topics[0]
            )
            right = "Read" if topic in settings.input_topics else "Write"
            return f"not authorized to use the topic {topic!r}: grant this user {right} on it"
        case errors.ClusterAuthorizationFailedError():
            return (
                f"not authorized to produce: grant this user Write on {settings.output_topic!r} and "
                f"{settings.dead_letter_topic!r}, and on the cluster IdempotentWrite before Kafka 2.8, "
                "or WriteDataIdempotently on Amazon MSK"
            )
        case errors.TransactionalIdAuthorizationFailed():
            return (
                "ATN_EXACTLY_ONCE: not authorized to use transactions: grant this user Write on the "
                f"transactional ids with the prefix {settings.group_id + '-'!r}"
            )
        case errors.InvalidTransactionTimeout():
            return (
                f"ATN_TRANSACTION_TIMEOUT: the brokers refuse {settings.transaction_timeout:g} seconds; "
                "see their transaction.max.timeout.ms"
            )
        case _ if isinstance(error, protocol.CODEC_REFUSALS):
            return f"ATN_COMPRESSION: the brokers do not take {settings.compression}; choose gzip or none"
        # aiokafka passes on only the name of an error that it does not expect from the group.
        case errors.KafkaError() if protocol.FencedInstanceError.__name__ in repr(error):
            return "ATN_GROUP_INSTANCE_ID: another worker has taken this id; give each worker its own"
        case errors.InvalidSessionTimeoutError():
            return (
                f"ATN_SESSION_TIMEOUT: the brokers refuse {settings.session_timeout:g} seconds; see their "
                "group.min.session.timeout.ms and group.max.session.timeout.ms"
            )
        case errors.InconsistentGroupProtocolError():
            return (
                f"ATN_GROUP_ID: another kind of consumer uses the group {settings.group_id!r}; choose another"
            )
        case errors.KafkaError(__cause__=errors.KafkaError() as cause):
            return explain(cause, settings)
        case errors.KafkaError():
            return f"Kafka at {settings.brokers} failed: {error}"
    return None


def _is_named(topic: str, error: BaseException) -> bool:
    return any(topic in named if isinstance(named, set) else topic == named for named in error.args)
