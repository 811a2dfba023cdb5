"""Asks the registry, and tells a schema that does not exist from a registry that does not work."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, Self

from confluent_kafka.schema_registry import (
    RegisteredSchema,
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    SchemaRegistryError,
)

from stream.errors import SettingsError
from stream.events.outcomes import Reason, RegistryUnavailable
from stream.events.registry.layout import Unusable
from stream.events.registry.settings import PREFIX, RegistrySettings

# One short try: whoever calls does the waiting, and can show meanwhile that it is stalled.
TIMEOUT_SECONDS = 5
# The registry's own code for an id that it does not have. A bare 404 is a wrong URL, or a proxy.
SCHEMA_NOT_FOUND = 40403
# Gives a Protobuf schema as a descriptor, which needs no compiler. Other kinds ignore it.
FORMAT = "serialized"

ADVICE: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: f"check {PREFIX}USERNAME and {PREFIX}PASSWORD",
    HTTPStatus.FORBIDDEN: "the login lacks the right",
    HTTPStatus.NOT_FOUND: f"check {PREFIX}URL",
    HTTPStatus.CONFLICT: "the subject holds a schema that is incompatible; set its compatibility to NONE",
}


class Registry:
    """The library's client keeps every schema that it has fetched or registered."""

    def __init__(self, client: SchemaRegistryClient) -> None:
        self._client = client

    @classmethod
    def connect(cls, settings: RegistrySettings) -> Self:
        """Makes no request yet."""
        try:
            return cls(SchemaRegistryClient(_configuration(settings)))
        except (OSError, ValueError) as error:
            raise SettingsError(
                f"cannot use the certificates or the password of {PREFIX}*: {type(error).__name__}"
            ) from None

    def check(self) -> None:
        with _asking("list its schema types"):
            self._client.get_schema_types()

    def schema(self, identifier: int | str) -> Schema:
        """By id or by GUID."""
        with _asking(f"give the schema {identifier}"):
            try:
                if isinstance(identifier, int):
                    return self._client.get_schema(identifier, fmt=FORMAT)
                return self._client.get_schema_by_guid(identifier, fmt=FORMAT)
            except SchemaRegistryError as error:
                if error.error_code != SCHEMA_NOT_FOUND:
                    raise
        raise Unusable(Reason.UNKNOWN_SCHEMA, f"the registry has no schema {identifier}")

    def referenced(self, reference: SchemaReference) -> Schema:
        with _asking(f"give the subject {reference.subject!a}"):
            subject, version = reference.subject or "", reference.version or -1
            return self._client.get_version(subject, version, deleted=True, fmt=FORMAT).schema

    def register(self, subject: str, schema: Schema) -> RegisteredSchema:
        with _asking(f"register the output's schema under {subject!a}"):
            return self._client.register_schema_full_response(subject, schema)

    def register_import(self, name: str, subject: str, schema: Schema) -> SchemaReference:
        self.register(subject, schema)
        with _asking(f"give the version of the subject {subject!a}"):
            return SchemaReference(name, subject, self._client.lookup_schema(subject, schema).version)


@contextmanager
def _asking(purpose: str) -> Iterator[None]:
    # What the other side answered is not quoted: a proxy's error page may repeat the request's login.
    try:
        yield
    except SchemaRegistryError as error:
        advice = f"; {ADVICE[error.http_status_code]}" if error.http_status_code in ADVICE else ""
        raise RegistryUnavailable(
            f"the schema registry would not {purpose}: HTTP {error.http_status_code}{advice}"
        ) from None
    except Exception as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        advice = (
            f"its certificate is not trusted; set {PREFIX}CA_FILE" if is_untrusted else f"check {PREFIX}URL"
        )
        raise RegistryUnavailable(
            f"the schema registry does not answer ({type(error).__name__}); {advice}"
        ) from None


def _configuration(settings: RegistrySettings) -> dict[str, Any]:
    password = settings.schema_registry_password and settings.schema_registry_password.get_secret_value()
    if settings.schema_registry_password_file:
        password = settings.schema_registry_password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    key_password = settings.schema_registry_key_password
    optional = {
        "basic.auth.user.info": password and f"{settings.schema_registry_username}:{password}",
        "ssl.ca.location": settings.schema_registry_ca_file,
        "ssl.certificate.location": settings.schema_registry_cert_file,
        "ssl.key.location": settings.schema_registry_key_file,
        "ssl.key.password": key_password and key_password.get_secret_value(),
    }
    required = {"url": settings.schema_registry_url, "timeout": TIMEOUT_SECONDS, "max.retries": 0}
    return required | {name: str(value) for name, value in optional.items() if value}
