"""Every setting of the worker, read from `ATN_*` variables and checked before any work starts."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode

from normalizer.catalog import DEFAULT_MAX_LENGTH, check_profile, mask_of
from stream.errors import SettingsError
from stream.events import parse_text_fields
from stream.kafka.connection import HIGHEST_PORT, ConnectionSettings, variable
from stream.kafka.topics import TopicSettings

# Kafka's timeouts are 32-bit milliseconds, and a longer wait than this is surely in the wrong unit.
LONGEST_TIMEOUT_SECONDS = 3600
# Kubernetes sets variables such as ATN_WORKER_PORT for services, so only near misses count as typos.
TYPO_SIMILARITY = 0.85

Names = Annotated[tuple[str, ...], NoDecode]


class HostSettings(BaseSettings):
    """What a process needs to keep a model running, with or without Kafka."""

    model_config = ConnectionSettings.model_config

    text_fields: Names = ("text",)
    include_edits: bool = False

    model: Path | None = None
    profile: str | None = None
    disable: Names = ()
    enable: Names = ()
    max_length: int = Field(default=DEFAULT_MAX_LENGTH, ge=1)

    stall_timeout: float = Field(default=60, ge=2, le=LONGEST_TIMEOUT_SECONDS)

    http_host: str = "127.0.0.1"
    http_port: int = Field(default=6066, ge=0, le=HIGHEST_PORT)
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("log_format", "log_level", mode="before")
    @classmethod
    def _accept_capitals(cls, choice: object) -> object:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("text_fields", "disable", "enable", mode="before")
    @classmethod
    def _split_at_commas(cls, given: str | list[str] | tuple[str, ...]) -> list[str]:
        listed = given if isinstance(given, str) else ",".join(given)
        return [name.strip() for name in listed.split(",") if name.strip()]

    @field_validator("text_fields")
    @classmethod
    def _require_paths(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(field.path for field in parse_text_fields(paths))

    @field_validator("disable", "enable")
    @classmethod
    def _require_known_defenses(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        mask_of(names)
        return names

    @field_validator("profile")
    @classmethod
    def _require_known_profile(cls, profile: str | None) -> str | None:
        return None if profile is None else check_profile(profile)

    @model_validator(mode="after")
    def _forbid_contradictions(self) -> Self:
        if both := sorted(set(self.disable) & set(self.enable)):
            raise ValueError(f"ATN_DISABLE and ATN_ENABLE both name {both[0]!r}; keep one")
        return self


class Settings(HostSettings, TopicSettings):
    start_at: Literal["earliest", "latest"] = "earliest"
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "none"
    batch_size: int = Field(default=4000, ge=1)
    batch_interval: float = Field(default=0, ge=0, le=1)
    session_timeout: float = Field(default=45, ge=1, le=LONGEST_TIMEOUT_SECONDS)

    @field_validator("start_at", "compression", mode="before")
    @classmethod
    def _accept_capitals_too(cls, choice: object) -> object:
        return cls._accept_capitals(choice)


Kind = TypeVar("Kind", bound=BaseSettings)


def load_settings(**flags: Any) -> Settings:
    return load(Settings, **flags)


def load(kind: type[Kind], /, **flags: Any) -> Kind:
    """The environment's settings under the given flags. A flag of None was not given."""
    try:
        return kind(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_input=False):
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            problems.append(f"{variable(str(problem['loc'][0]))}: {message}" if problem["loc"] else message)
        raise SettingsError("; ".join(problems)) from None


def misspelled_variables() -> dict[str, str]:
    """Variables that are no setting but look like one, each with the setting that it looks like."""
    known = [variable(field) for field in Settings.model_fields]
    unknown = [name for name in os.environ if name.startswith("ATN_") and name.upper() not in known]
    return {
        name: likely
        for name in unknown
        for likely in difflib.get_close_matches(name, known, n=1, cutoff=TYPO_SIMILARITY)
    }
