"""The settings that name the topics and the group."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from stream.kafka.connection import ConnectionSettings, variable

TOPIC_FIELDS = ("input_topic", "output_topic", "dead_letter_topic")
TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")


class TopicSettings(ConnectionSettings):
    input_topic: str = "user-posts"
    output_topic: str = "normalized-posts"
    dead_letter_topic: str = "user-posts-dead-letter"
    group_id: str = Field(default="text-normalizer", min_length=1)

    @property
    def topics(self) -> tuple[str, str, str]:
        return self.input_topic, self.output_topic, self.dead_letter_topic

    @field_validator(*TOPIC_FIELDS)
    @classmethod
    def _require_topic_name(cls, name: str) -> str:
        if not TOPIC_NAME.fullmatch(name) or name in {".", ".."}:
            raise ValueError(f"{name!r} is no topic name; use up to 249 letters, digits, '.', '_' and '-'")
        return name

    @model_validator(mode="after")
    def _require_distinct_topics(self) -> Self:
        fields_by_topic: dict[str, str] = {}
        for field, topic in zip(TOPIC_FIELDS, self.topics, strict=True):
            if (first := fields_by_topic.setdefault(topic, field)) != field:
                raise ValueError(
                    f"{variable(first)} and {variable(field)} are both {topic!r}; they must differ"
                )
        return self
