"""Orders the words of a tally by how much they look hidden, and proposes a reading for each."""

import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from normalizer.discovery.spellings import MASK, STRETCH, Look, Spelling, is_honest
from normalizer.discovery.tally import MOST_EXAMPLES, Group, Tally

# An honest code such as `x86` has one spelling, so a word's commonest one counts for less than the others.
COMMONEST_WEIGHT = 0.25
# With a baseline, a word is new if its share of posts has grown at least this many times.
LEAST_GROWTH = 3
# Only the likeliest words are searched for the one that a masked spelling stands for.
MASK_CANDIDATES = 1000


class Candidate(NamedTuple):
    reading: str
    posts: int
    # In the baseline, scaled to as many posts as the sample has. None without a baseline.
    expected: float | None
    # With their counts, the commonest first.
    spellings: list[tuple[str, int]]
    examples: list[str]
    score: float


def rank(tally: Tally, baseline: Tally | None = None, least_posts: int = 3) -> list[Candidate]:
    """The likeliest first. With a baseline, a newly frequent word counts even if it is spelled plainly."""
    candidates = []
    for keys, group in _with_masks_joined(tally.groups):
        score, expected = _evidence(group.spellings), None
        if baseline is not None:
            before = sum(baseline.groups[key].count for key in keys if key in baseline.groups)
            expected = (before or baseline.floor) * tally.posts / max(baseline.posts, 1)
            growth = group.count / (expected + 1)
            score = score * math.log2(growth) if growth >= LEAST_GROWTH else 0
        elif all(spelling.look is Look.UNKNOWN for spelling in group.spellings):
            continue
        if score and group.count >= least_posts:
            spellings = [(spelling.typed, count) for spelling, count in group.spellings.most_common()]
            candidates.append(
                Candidate(_reading(group.spellings), group.count, expected, spellings, group.examples, score)
            )
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.reading))


def _evidence(spellings: Counter[Spelling]) -> float:
    """Many spellings weigh more than one that is frequent: an evader keeps changing, and jargon does not."""
    commonest, *others = (
        spelling.look.value * math.log2(1 + count) for spelling, count in spellings.most_common()
    )
    return COMMONEST_WEIGHT * commonest + sum(others)


def _with_masks_joined(groups: dict[str, Group]) -> list[tuple[list[str], Group]]:
    """Each word's keys and counts, where `gl*rb` has gone to the likeliest word that it fits."""
    joined = {key: ([key], group) for key, group in groups.items()}
    whole = sorted(
        (key for key in groups if MASK not in key), key=lambda key: -_evidence(groups[key].spellings)
    )
    by_length = defaultdict(list)
    for key in whole[:MASK_CANDIDATES]:
        reading = _reading(groups[key].spellings)
        by_length[len(reading)].append((reading, key))
    for key, masked in groups.items():
        if MASK not in key:
            continue
        pattern = masked.spellings.most_common(1)[0][0].reading
        fits = re.compile(pattern.replace(MASK, ".")).fullmatch
        if home := next((home for reading, home in by_length[len(pattern)] if fits(reading)), None):
            keys, group = joined[home]
            examples = (group.examples + masked.examples)[:MOST_EXAMPLES]
            both = Group(0, group.count + masked.count, group.spellings + masked.spellings, examples)
            joined[home] = [*keys, key], both
            del joined[key]
    return list(joined.values())


def _reading(spellings: Counter[Spelling]) -> str:
    """What most spellings agree on. One that needs no guess, as `1` and a stretch do, outweighs the rest."""
    votes: Counter[tuple[bool, bool, bool, str]] = Counter()
    for spelling, count in spellings.items():
        readings = {spelling.reading, spelling.reading.replace("i", "l") if "1" in spelling.typed else ""} - {
            ""
        }
        is_sure = "1" not in spelling.typed and not STRETCH.search(spelling.typed)
        for reading in readings:
            votes[MASK not in reading, is_sure, is_honest(reading), reading] += count
    return max(sorted(votes), key=lambda vote: (vote[:2], votes[vote], vote[2]))[-1]
