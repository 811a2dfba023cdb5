"""A committed offset's metadata: which log the offset counts in, and for which output topic."""

import re
from typing import NamedTuple, Self

NO_EPOCH = -1
# Earlier releases wrote no output, and ignore one. Some clients add stray bytes when they copy metadata.
METADATA = re.compile(r"atn topic=([0-9a-f]*) epoch=(-?[0-9]{1,9}) offset=([0-9]+)(?: output=([\w.-]+);)?")


class Mark(NamedTuple):
    # None until the brokers have been asked, and empty if they have no ids.
    topic_id: str | None = None
    # Of the leader that wrote the last record before the offset.
    epoch: int = NO_EPOCH

    @classmethod
    def from_commit(cls, offset: int, metadata: str | None) -> Self:
        """An offset that another program has set or moved has no mark, and is taken on trust."""
        found = METADATA.match(metadata or "")
        return cls(found[1] or None, int(found[2])) if found and found[3] == str(offset) else cls()

    def metadata(self, offset: int, output_topic: str) -> str:
        return f"atn topic={self.topic_id or ''} epoch={self.epoch} offset={offset} output={output_topic};"


def output_of(metadata: str | None) -> str | None:
    found = METADATA.match(metadata or "")
    return found[4] if found else None
