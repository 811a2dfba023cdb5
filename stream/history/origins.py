"""What has become of the posts that dead letters were made of, in one input topic."""

from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from stream.history.letters import Letter
from stream.history.log import Log
from stream.history.successors import Ending, Place, Successors, key_hash

# Stands for the place and the time of a post that is older than all that the topic holds.
BEFORE_ALL = -1


class Fate(StrEnum):
    DUE = "due"
    DELETED = Ending.DELETED
    REPLACED = Ending.REPLACED
    EXPIRED = "expired"
    """Its tombstone, if there was one, may be gone from the topic too."""
    HOPELESS = "hopeless"
    FOREIGN = "foreign"


class Original(NamedTuple):
    key: int | None
    """Its hash."""
    time: int
    is_tombstone: bool


class Origins:
    """`keys` has the hash of each letter's key, by the place that it came from. A pointer's is None."""

    def __init__(self, log: Log, keys: Mapping[Place, int | None], is_compacted: bool) -> None:
        self._held = log.held()
        offsets = defaultdict(list)
        for partition, offset in keys:
            if offset in self._held.get(partition, ()):
                offsets[partition].append(offset)
        spans = {partition: range(min(each), max(each) + 1) for partition, each in offsets.items()}
        self._originals = {
            (partition, record.offset): Original(
                key_hash(record.key), record.timestamp or 0, record.value is None
            )
            for partition, record in log.all_records(spans)
            if (partition, record.offset) in keys
        }
        # In a topic that was made again, another post may have the letter's place.
        has_strangers = any(keys[place] not in (None, found.key) for place, found in self._originals.items())
        if has_strangers or len(self._originals) < len(keys):
            starts = {partition: kept.start for partition, kept in self._held.items()}
        else:
            later = log.since(max(0, min(found.time for found in self._originals.values())))
            starts = {each: min(span.start, spans.get(each, span).start) for each, span in later.items()}
        wanted = {*keys.values(), *(found.key for found in self._originals.values())}
        self.successors = Successors(log, starts, is_compacted, only=wanted)

    def fate(self, letter: Letter, place: Place) -> Fate:
        partition, offset = place
        found = self._originals.get(place)
        own_key = None if letter.is_pointer else key_hash(letter.record.key)
        if found is not None and (letter.is_pointer or found.key == own_key):
            ending = self.successors.ending(found.key, *place, found.time, is_tombstone=found.is_tombstone)
            return Fate(ending or Fate.DUE)
        if ending := self.successors.ending(own_key, partition, BEFORE_ALL, BEFORE_ALL):
            return Fate(ending)
        if found is None and offset in self._held.get(partition, ()):
            # Only compaction leaves a gap, and it removes a tombstone too after a while.
            return Fate.REPLACED
        # A pointer to nothing cannot be sent in any case, and is reported when that is tried.
        return Fate.DUE if letter.is_pointer else Fate.EXPIRED
