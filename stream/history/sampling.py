"""Reads the newest records of a topic, joining no group and committing nothing."""

from collections.abc import Iterator
from contextlib import closing

from stream.history.log import Log
from stream.settings import Settings
from stream.worker.records import Headers as Headers


def newest_records(
    settings: Settings, topic: str, group: str, count: int
) -> Iterator[tuple[bytes | None, Headers]]:
    """The value and headers of up to `count` records, shared as evenly among the partitions as they allow."""
    with closing(Log(settings, topic, group)) as log:
        for _, record in log.all_records(_newest(log.held(), count)):
            yield record.value, record.headers


def _newest(held: dict[int, range], count: int) -> dict[int, range]:
    """What a short partition cannot give goes to the longer ones."""
    wanted = {}
    for place, (partition, offsets) in enumerate(sorted(held.items(), key=lambda each: len(each[1]))):
        if share := min(len(offsets), count // (len(held) - place)):
            wanted[partition] = offsets[-share:]
            count -= share
    return wanted
