"""The same connection settings, in the words of each client library.

Faust and aiokafka carry the posts. librdkafka (confluent-kafka) does the rest: checks, lag, feed, replay.
"""

import asyncio
import ssl
from typing import Any

from stream.errors import SettingsError
from stream.kafka.connection import ConnectionSettings
from stream.kafka.secrets import fetch_token, key_password, sasl_password


def tls_context(settings: ConnectionSettings) -> ssl.SSLContext | None:
    """A context that always verifies the broker's certificate and name, or None without TLS."""
    if not settings.uses_tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ssl_ca_file)
    except OSError:
        raise SettingsError(f"ATN_SSL_CA_FILE: {settings.ssl_ca_file} holds no PEM certificate") from None
    if settings.ssl_cert_file is not None:
        try:
            # With no password at all, OpenSSL would prompt for one on the terminal.
            password = key_password(settings) or ""
            context.load_cert_chain(settings.ssl_cert_file, settings.ssl_key_file, password)
        except OSError as error:
            if getattr(error, "reason", None) == "KEY_VALUES_MISMATCH":
                raise SettingsError("ATN_SSL_KEY_FILE is not the key of ATN_SSL_CERT_FILE") from None
            raise SettingsError(
                "cannot load ATN_SSL_CERT_FILE and ATN_SSL_KEY_FILE: both must be PEM, "
                "and an encrypted key needs the right ATN_SSL_KEY_PASSWORD"
            ) from None
    return context


def librdkafka_options(settings: ConnectionSettings) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap.servers": settings.brokers,
        "security.protocol": settings.security_protocol,
        "connections.max.idle.ms": int(settings.connection_idle_timeout * 1000),
        "socket.keepalive.enable": "true",
    }
    # Building the context names a bad file by its setting, which librdkafka's message would not.
    if tls_context(settings) is not None:
        system = ssl.get_default_verify_paths()
        options |= {
            "ssl.endpoint.identification.algorithm": "https",
            "ssl.ca.location": settings.ssl_ca_file or system.cafile or system.capath,
            "ssl.certificate.location": settings.ssl_cert_file,
            "ssl.key.location": settings.ssl_key_file,
            "ssl.key.password": key_password(settings),
        }
    options |= {
        "sasl.mechanism": settings.sasl_mechanism,
        "sasl.username": settings.sasl_username,
        "sasl.password": sasl_password(settings),
    }
    options = {name: str(value) for name, value in options.items() if value is not None}
    if settings.sasl_mechanism == "OAUTHBEARER":
        options["oauth_cb"] = lambda _config: tuple(fetch_token(settings))
    return options


def aiokafka_options(settings: ConnectionSettings) -> dict[str, Any]:
    """The worker gives these to aiokafka itself: Faust drops the TLS context beside a SASL login."""
    from aiokafka.abc import AbstractTokenProvider
    from aiokafka.errors import KafkaConnectionError

    class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
        async def token(self) -> str:
            try:
                return (await asyncio.to_thread(fetch_token, settings)).value
            except SettingsError as error:
                # aiokafka tries again after an error of its own. Any other ends the task that was logging in.
                raise KafkaConnectionError(str(error)) from None

    options = {
        "bootstrap_servers": settings.broker_list,
        "security_protocol": settings.security_protocol,
        "connections_max_idle_ms": int(settings.connection_idle_timeout * 1000),
        "ssl_context": tls_context(settings),
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.sasl_username,
        "sasl_plain_password": sasl_password(settings),
        "sasl_oauth_token_provider": TokenProvider() if settings.sasl_mechanism == "OAUTHBEARER" else None,
    }
    return {name: value for name, value in options.items() if value is not None}
