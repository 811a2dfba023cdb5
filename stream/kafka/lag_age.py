"""How long a partition's next record has waited, from the header of its batch. No record is unpacked."""

import struct
import time
from collections.abc import Mapping

from stream.kafka.fetching import Fetcher, Packed

# A partition whose oldest record has not come by then is reported without its age.
PEEK_SECONDS = 3.0
# Room for a run of transaction markers, and for the header behind them.
PEEK_BYTES = 4096

# Of a batch: first offset, length, format, attributes, last offset's delta, first and highest time, records.
HEADER = struct.Struct(">qi4xb4xhiqq14xi")
# The length that a batch states leaves out its own field and the offset before it.
UNCOUNTED_BYTES = 12
CURRENT_FORMAT = 2
APPEND_TIME_BIT, CONTROL_BIT = 0x08, 0x20


def ages(fetcher: Fetcher, waiting: Mapping[int, range]) -> dict[int, float]:
    """In seconds, and 0 where only markers wait. A partition whose age is unknown is left out."""
    deadline = time.monotonic() + PEEK_SECONDS
    positions = {partition: offsets.start for partition, offsets in waiting.items()}
    found = {}
    while asked := positions:
        positions = {}
        for partition, answer in fetcher.fetch(asked, PEEK_BYTES, deadline - time.monotonic()):
            if not isinstance(answer, Packed):
                continue
            offset, milliseconds = _first_record(answer.data, asked[partition])
            if offset not in waiting[partition]:
                found[partition] = 0.0
            elif milliseconds is None and offset > asked[partition]:
                positions[partition] = offset
            elif milliseconds is not None and milliseconds > 0:
                found[partition] = max(0.0, time.time() - milliseconds / 1000)
    return found


def _first_record(data: bytes, offset: int) -> tuple[int, int | None]:
    """The offset after any markers, and the time of the batch there, if `data` reaches that far."""
    start = 0
    while start + HEADER.size <= len(data):
        base, length, magic, attributes, last_delta, first, highest, count = HEADER.unpack_from(data, start)
        if magic != CURRENT_FORMAT:
            break
        if count and not attributes & CONTROL_BIT and base + last_delta >= offset:
            # Compaction may put a time in the future in place of the first.
            return offset, highest if attributes & APPEND_TIME_BIT else min(first, highest)
        offset = max(offset, base + last_delta + 1)
        start += UNCOUNTED_BYTES + length
    return offset, None
