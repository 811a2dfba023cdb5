"""Turns what librdkafka reports about a failed connection into one line that names the fix."""

import re
from collections.abc import Collection, Iterable

from confluent_kafka import KafkaError

from stream.kafka.connection import ConnectionSettings

NO_TOKEN = "Failed to acquire SASL OAUTHBEARER token"
# librdkafka names a broker that it has learned of as host:port/id, and a given one as host:port/bootstrap.
LEARNED_BROKER = re.compile(r"([^\s/]+:\d+)/\d+: ")


def explain(settings: ConnectionSettings, errors: Collection[KafkaError]) -> str:
    learned = {address for error in errors for address in LEARNED_BROKER.findall(error.str())}
    if learned and learned.isdisjoint(settings.broker_list):
        return misdirection(settings, explain(settings.at(learned), errors))
    return refusal(settings, errors) or _silence(settings, errors)


def misdirection(settings: ConnectionSettings, failure: str) -> str:
    """The given address works, so advice about the settings would mislead."""
    cause, _, _advice = failure.partition("; check")
    return f"{settings.brokers} answered, but an address in its advertised.listeners fails: {cause}"


def refusal(settings: ConnectionSettings, errors: Iterable[KafkaError]) -> str | None:
    """Why the broker and we do not accept each other, if so. Waiting longer would not help."""
    # A token that could not be renewed explains the refusals around it.
    for error in sorted(errors, key=lambda error: NO_TOKEN not in error.str()):
        detail = error.str().lower()
        if error.code() == KafkaError._AUTHENTICATION:
            return _login_refusal(settings, error.str())
        if "certificate verify failed" in detail:
            return (
                f"the TLS certificate of {settings.brokers} is not trusted: it must be current, name that "
                "host, and be signed by an authority in ATN_SSL_CA_FILE"
            )
        if "alert" in detail and ("certificate" in detail or "unknown ca" in detail):
            return (
                f"{settings.brokers} wants a client certificate that it trusts: "
                "check ATN_SSL_CERT_FILE and ATN_SSL_KEY_FILE"
            )
    return None


def _silence(settings: ConnectionSettings, errors: Iterable[KafkaError]) -> str:
    """The likely reason why no answer came."""
    details = " ".join(error.str().lower() for error in errors)
    unreachable = f"cannot reach Kafka at {settings.brokers}"
    if "failed to resolve" in details:
        return f"{unreachable}: a host name does not resolve; check ATN_BROKERS"
    if "connection refused" in details:
        return f"{unreachable}: connection refused; check ATN_BROKERS and that the broker is running"
    # librdkafka reports a plain hang-up only as brokers that are down.
    if details and not any(sign in details for sign in ("timed out", "unreachable", "no route")):
        return (
            f"{unreachable}: it hangs up on {settings.security_protocol}; "
            "check that ATN_SECURITY_PROTOCOL is the protocol of that port"
        )
    return f"{unreachable}: no answer; check ATN_BROKERS, ATN_SECURITY_PROTOCOL and the network"


def _login_refusal(settings: ConnectionSettings, detail: str) -> str:
    if "supported mechanisms" in detail:
        offered = detail.rpartition("supported mechanisms:")[2].partition("(")[0].strip()
        return (
            f"{settings.brokers} does not accept ATN_SASL_MECHANISM={settings.sasl_mechanism}; "
            f"it offers {offered.removeprefix('(n/a)') or 'no SASL on that port'}"
        )
    if settings.sasl_mechanism == "OAUTHBEARER":
        source = "ATN_SASL_TOKEN_FILE" if settings.sasl_token_file else "ATN_SASL_TOKEN_PROVIDER"
        if NO_TOKEN in detail:
            return f"cannot renew the login at {settings.brokers}: {source} gives no token"
        return f"authentication failed at {settings.brokers}: it refused the token from {source}"
    return (
        f"authentication failed at {settings.brokers} for the user {settings.sasl_username!r}: "
        "check ATN_SASL_USERNAME and the password"
    )
