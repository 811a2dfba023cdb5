"""The same connection settings, in the words of each client library.

Faust and aiokafka carry the posts. librdkafka (confluent-kafka) does the rest: checks, lag, feed, replay.
"""

import asyncio
import ssl
from typing import TYPE_CHECKING, Any

from stream.errors import SettingsError
from stream.kafka.connection import ConnectionSettings
from stream.kafka.secrets import fetch_token, key_password, sasl_password

if TYPE_CHECKING:
    from faust.types.auth import CredentialsT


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


def faust_credentials(settings: ConnectionSettings) -> "CredentialsT | None":
    """Faust's `broker_credentials`.

    The TLS context must travel inside them: beside SASL credentials, Faust ignores its own
    `ssl_context` setting and sends the password in clear text.
    """
    from aiokafka.abc import AbstractTokenProvider
    from faust.auth import OAuthCredentials, SASLCredentials, SSLCredentials

    class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
        async def token(self) -> str:
            return (await asyncio.to_thread(fetch_token, settings)).value

    context = tls_context(settings)
    if settings.sasl_mechanism == "OAUTHBEARER":
        return OAuthCredentials(oauth_cb=TokenProvider(), ssl_context=context)
    if settings.uses_sasl:
        return SASLCredentials(
            username=settings.sasl_username,
            password=sasl_password(settings),
            mechanism=settings.sasl_mechanism,
            ssl_context=context,
        )
    return None if context is None else SSLCredentials(context)


def aiokafka_options(settings: ConnectionSettings) -> dict[str, Any]:
    from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

    security = credentials_to_aiokafka_auth(faust_credentials(settings))
    return {"bootstrap_servers": settings.broker_list, **security}
