"""The settings that name the topics and the group."""

import re
from collections.abc import Sequence
from typing import Self

from pydantic import Field, field_validator, model_validator

from stream.kafka.connection import ConnectionSettings, variable

TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
PARTITIONS_PER_TOPIC = 2**31


class Inputs:
    """Numbers the partitions of all input topics in one series. Those of the first keep their own numbers."""

    def __init__(self, topics: Sequence[str]) -> None:
        self.topics = tuple(topics)
        self._firsts = {topic: place * PARTITIONS_PER_TOPIC for place, topic in enumerate(topics)}

    def number(self, topic: str, partition: int) -> int:
        return self._firsts[topic] + partition

    def locate(self, number: int) -> tuple[str, int]:
        place, partition = divmod(number, PARTITIONS_PER_TOPIC)
        return self.topics[place], partition


class TopicSettings(ConnectionSettings):
    input_topic: str = "user-posts"
    output_topic: str = "normalized-posts"
    previous_output_topic: str | None = None
    dead_letter_topic: str = "user-posts-dead-letter"
    group_id: str = Field(default="text-normalizer", min_length=1)

    @property
    def input_topics(self) -> tuple[str, ...]:
        return tuple(self.input_topic.split(","))

    @property
    def topics(self) -> tuple[str, ...]:
        return *self.input_topics, self.output_topic, self.dead_letter_topic

    @field_validator("input_topic")
    @classmethod
    def _require_topic_names(cls, listed: str) -> str:
        names = [name.strip(" ") for name in listed.split(",") if name.strip(" ")] or [listed]
        return ",".join(dict.fromkeys(map(cls._require_topic_name, names)))

    @field_validator("output_topic", "dead_letter_topic")
    @classmethod
    def _require_topic_name(cls, name: str) -> str:
        if not TOPIC_NAME.fullmatch(name) or name in {".", ".."}:
            raise ValueError(f"{name!r} is no topic name; use up to 249 letters, digits, '.', '_' and '-'")
        return name

    @model_validator(mode="after")
    def _require_distinct_topics(self) -> Self:
        fields_by_topic: dict[str, str] = {}
        fields = [*["input_topic"] * len(self.input_topics), "output_topic", "dead_letter_topic"]
        for field, topic in zip(fields, self.topics, strict=True):
            if (first := fields_by_topic.setdefault(topic, field)) != field:
                raise ValueError(
                    f"{variable(first)} and {variable(field)} are both {topic!r}; they must differ"
                )
        return self
