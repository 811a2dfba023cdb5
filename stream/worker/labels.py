"""The `atn.*` headers that say which post a record is."""

import hashlib
from collections.abc import Iterable

from stream import headers
from stream.worker.records import Headers, Record, Source

# Two logs of one topic's partitions are not expected to share this many bytes of a digest.
DIGEST_BYTES = 10


class Labels:
    def __init__(self, sources: Iterable[Source], backfill: str | None) -> None:
        self._by_source = {source: _of_source(source, backfill) for source in set(sources)}

    def of(self, record: Record, source: Source, incoming: Headers, is_stamped_anew: bool) -> Headers:
        """Ours, after those of `incoming` that are not forged."""
        log, shared = self._by_source[source]
        timestamp, offset = record.timestamp, b"%d" % record.offset
        # The timestamp tells two posts at one offset apart even where brokers have no ids or epochs.
        ours = [
            (headers.ID, b"%b-%b-%x" % (log, offset, timestamp or 0)),
            *shared,
            (headers.SOURCE_OFFSET, offset),
        ]
        if is_stamped_anew and timestamp is not None and timestamp >= 0:
            ours.insert(1, (headers.SOURCE_TIMESTAMP, b"%d" % timestamp))
        if not incoming:
            return ours
        return [header for header in incoming if not header[0].startswith(headers.RESERVED_PREFIX)] + ours


def _of_source(source: Source, backfill: str | None) -> tuple[bytes, Headers]:
    """An offset repeats when a topic is made again or a log is cut, but under a new topic id or epoch."""
    name = f"{source.topic} {source.partition} {source.topic_id} {source.epoch} {backfill or ''}"
    shared: Headers = [
        *([(headers.BACKFILL, backfill.encode())] if backfill else []),
        (headers.SOURCE_TOPIC, source.topic.encode()),
        (headers.SOURCE_PARTITION, b"%d" % source.partition),
    ]
    return hashlib.blake2b(name.encode(), digest_size=DIGEST_BYTES).hexdigest().encode(), shared
