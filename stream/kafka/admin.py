"""What a command asks of the cluster before it starts its work."""

from collections.abc import Iterable

from confluent_kafka.admin import AdminClient

from stream.kafka.client import Client
from stream.kafka.connection import ConnectionSettings


def require_topics(settings: ConnectionSettings, topics: Iterable[str]) -> dict[str, int]:
    """Each topic's number of partitions, or a BrokerError that names what stands in the way."""
    client = Client(AdminClient, settings)
    return {topic: len(client.partitions(topic)) for topic in topics}
