"""What a command asks of the cluster before it starts its work."""

from collections.abc import Sequence

from confluent_kafka.admin import AdminClient

from stream.errors import BrokerError
from stream.kafka.client import Client
from stream.kafka.connection import ConnectionSettings
from stream.kafka.diagnosis import misdirection


def connect(settings: ConnectionSettings, topic: str) -> Client[AdminClient]:
    """A client of a cluster that answers at its own addresses too, which is where all real work goes.

    Asking about one `topic` spares a large cluster the listing of them all.
    """
    client = Client(AdminClient, settings)
    advertised = {
        f"[{broker.host}]:{broker.port}" if ":" in str(broker.host) else f"{broker.host}:{broker.port}"
        for broker in client.metadata(topic).brokers.values()
    }
    if advertised and advertised.isdisjoint(settings.broker_list):
        try:
            Client(AdminClient, settings.at(advertised)).metadata(topic)
        except BrokerError as error:
            raise BrokerError(misdirection(settings, str(error))) from None
    return client


def require_topics(settings: ConnectionSettings, topics: Sequence[str]) -> dict[str, int]:
    """Each topic's number of partitions, or a BrokerError that names what stands in the way."""
    client = connect(settings, topics[0])
    return {topic: len(client.partitions(topic)) for topic in topics}
