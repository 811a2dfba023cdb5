"""Passwords and tokens: from a setting, from a file, or from the operator's own function."""

import pkgutil
import re
import time
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr

from stream.errors import SettingsError
from stream.kafka.connection import ConnectionSettings, variable

# librdkafka keeps a token until it nears its expiry. One of unknown life is fetched again this soon.
ASSUMED_TOKEN_SECONDS = 60
# As seconds this is the year 5138, and as milliseconds, which Amazon MSK's signer gives, it is 1973.
LARGEST_EXPIRY_IN_SECONDS = 1e11
# The syntax of RFC 6750.
BEARER_TOKEN = re.compile(r"[A-Za-z0-9._~+/-]+=*")


class Token(NamedTuple):
    value: str
    expires_at: float


def sasl_password(settings: ConnectionSettings) -> str | None:
    return _secret(settings.sasl_password, settings.sasl_password_file, "sasl_password_file")


def key_password(settings: ConnectionSettings) -> str | None:
    return _secret(settings.ssl_key_password, settings.ssl_key_password_file, "ssl_key_password_file")


def fetch_token(settings: ConnectionSettings) -> Token:
    """A fresh OAUTHBEARER token. This may block, and is called from any thread."""
    if settings.sasl_token_file is not None:
        source = "ATN_SASL_TOKEN_FILE"
        answer: object = _read(settings.sasl_token_file, "sasl_token_file").strip()
    else:
        source = "ATN_SASL_TOKEN_PROVIDER"
        answer = _call_provider(str(settings.sasl_token_provider))
    match answer:
        case str(value) if BEARER_TOKEN.fullmatch(value):
            return Token(value, time.time() + ASSUMED_TOKEN_SECONDS)
        case (str(value), int(expires_at) | float(expires_at)) if BEARER_TOKEN.fullmatch(value):
            if expires_at > LARGEST_EXPIRY_IN_SECONDS:
                expires_at /= 1000
            if expires_at <= time.time():
                raise SettingsError(f"{source} gave an expired token; its expiry is in seconds since 1970")
            return Token(value, expires_at)
    raise SettingsError(f"{source} must give a bearer token alone, with no 'Bearer' or JSON around it")


def _call_provider(name: str) -> object:
    try:
        provider = pkgutil.resolve_name(name)
    except Exception as error:
        raise SettingsError(
            f"ATN_SASL_TOKEN_PROVIDER must be a module:function on PYTHONPATH; "
            f"importing it raised {type(error).__name__}"
        ) from None
    try:
        return provider()
    except Exception as error:
        # Only the type: the message of an HTTP error can quote a client secret.
        raise SettingsError(f"ATN_SASL_TOKEN_PROVIDER {name} raised {type(error).__name__}") from None


def _secret(value: SecretStr | None, path: Path | None, field: str) -> str | None:
    if path is not None:
        return _read(path, field)
    return None if value is None else value.get_secret_value()


def _read(path: Path, field: str) -> str:
    """The file's text, without the byte order mark and the line break that editors add."""
    try:
        secret = path.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise SettingsError(f"{variable(field)}: cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{variable(field)}: {path} is not UTF-8 text; save it as UTF-8") from None
    if not secret:
        raise SettingsError(f"{variable(field)}: {path} is empty")
    return secret
