"""The settings that say what an event looks like, and the transformer that they describe."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import PrivateAttr, field_validator, model_validator
from pydantic_settings import NoDecode

from stream.errors import SettingsError
from stream.events.codecs import TEXT_KEY, Codec, JsonCodec, StringCodec
from stream.events.fields import OutputMode, TextField, parse_text_fields
from stream.events.model import Model
from stream.events.paths import parse_path, split_paths
from stream.events.registry.settings import RegistrySettings
from stream.events.transformer import Transformer

if TYPE_CHECKING:
    from stream.events.registry.client import Registry

Paths = Annotated[tuple[str, ...], NoDecode]

MISSING_EXTRA = (
    "ATN_VALUE_FORMAT=schema-registry needs the extra of that name, as {} is missing; "
    "in the project's folder, run: pip install '.[schema-registry]'"
)


class EventSettings(RegistrySettings):
    text_fields: Paths = (TEXT_KEY,)
    html_fields: Paths = ()
    markdown_fields: Paths = ()
    name_fields: Paths = ()
    output_mode: OutputMode = "add"
    include_edits: bool = False
    include_signals: bool = False
    include_matches: bool = False

    value_format: Literal["json", "string", "schema-registry"] = "json"
    output_schema: Literal["extended", "unchanged"] = "extended"
    # Names the subject under which an extended schema is registered.
    output_topic: str = "normalized-posts"

    # Kept here so that the schemas it has fetched outlive a model.
    _registry: "Registry | None" = PrivateAttr(default=None)

    @property
    def fields(self) -> tuple[TextField, ...]:
        return parse_text_fields(
            self.text_fields, self.html_fields, self.markdown_fields, self.output_mode, self.name_fields
        )

    def transformer(self, model: Model, include_confidences: bool = False) -> Transformer:
        return Transformer(
            model,
            self.text_fields,
            self.include_edits,
            html_fields=self.html_fields,
            markdown_fields=self.markdown_fields,
            name_fields=self.name_fields,
            output_mode=self.output_mode,
            include_signals=self.include_signals,
            include_matches=self.include_matches,
            include_confidences=include_confidences,
            codec=self.codec(),
        )

    def codec(self) -> Codec:
        if self.value_format == "json":
            return JsonCodec()
        if self.value_format == "string":
            return StringCodec(writes_json=self.output_mode == "add")
        registry = self._open_registry()
        from stream.events.registry.codec import RegistryCodec
        from stream.events.registry.layout import Extension

        extension = Extension(self.fields, f"{self.output_topic}-value", self.include_matches)
        # Only the settings of a command that reads Kafka have topics.
        topics = getattr(self, "input_topics", ())
        return RegistryCodec(
            registry, self.fields, extension if self.output_schema == "extended" else None, topics
        )

    def check_registry(self) -> None:
        """Raises `RegistryUnavailable` unless the registry answers, or none is needed."""
        if self.value_format == "schema-registry":
            self._open_registry().check()

    def _open_registry(self) -> "Registry":
        try:
            from stream.events.registry import client, codec  # noqa: F401
        except ImportError as error:
            raise SettingsError(MISSING_EXTRA.format(error.name)) from None
        self._registry = self._registry or client.Registry.connect(self)
        return self._registry

    @field_validator("output_mode", "value_format", "output_schema", mode="before")
    @classmethod
    def _accept_choice_in_capitals(cls, choice: object) -> object:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("text_fields", "html_fields", "markdown_fields", "name_fields", mode="before")
    @classmethod
    def _split_paths(cls, given: object) -> object:
        if not (isinstance(given, str | list | tuple) and all(isinstance(part, str) for part in given)):
            raise ValueError("expected paths, as a list or with commas between them")
        paths = list(dict.fromkeys(split_paths(given)))
        for path in paths:
            parse_path(path)
        return paths

    @field_validator("text_fields")
    @classmethod
    def _require_usable_fields(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        parse_text_fields(paths)
        return paths

    @model_validator(mode="after")
    def _require_a_consistent_format(self) -> Self:
        paths = [field.path for field in self.fields]
        uses_registry = self.value_format == "schema-registry"
        if self.value_format == "string" and paths != [TEXT_KEY]:
            raise ValueError(f"with ATN_VALUE_FORMAT=string the only field is {TEXT_KEY!r}, the value itself")
        if uses_registry and self.schema_registry_url is None:
            raise ValueError("ATN_VALUE_FORMAT=schema-registry needs ATN_SCHEMA_REGISTRY_URL")
        if self.output_schema == "unchanged" and not (uses_registry and self.output_mode == "replace"):
            raise ValueError(
                "ATN_OUTPUT_SCHEMA=unchanged needs ATN_VALUE_FORMAT=schema-registry and "
                "ATN_OUTPUT_MODE=replace"
            )
        return self
