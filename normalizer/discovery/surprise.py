"""How unlikely a word's rise is, had nothing changed between the baseline and the sample."""

import math
from bisect import bisect_left, bisect_right
from statistics import fmean

from normalizer.discovery.tally import MOST_SIGHTINGS, Group, Tally

# Two posts are close if they are within this share of the sample of each other.
CLOSE = 1 / 40
# A word in fewer posts says little about how its domain behaves.
LEAST_POSTS_FOR_BURSTS = 8
# In a shuffled sample a word's burstiness is a little over 1, and rarely more than this.
CHANCE_BURSTINESS = 1.3


def surprise(count: int, posts: int, count_before: int, posts_before: int) -> float:
    """Minus the log of the chance that so many of a word's posts, or more, fall in the sample."""
    total, share = count + count_before, posts / (posts + posts_before)
    if count <= total * share:
        return 0.0
    ways = math.lgamma(total + 1) - math.lgamma(count + 1) - math.lgamma(count_before + 1)
    exactly = ways + count * math.log(share) + count_before * math.log(1 - share)
    # The terms of the binomial's tail fall at least as fast as a geometric series of this ratio.
    ratio = count_before / (count + 1) * share / (1 - share)
    return max(0.0, math.log(1 - ratio) - exactly)


def burstiness(group: Group, posts: int) -> float:
    """How many of its posts are worth one: those of one conversation are not independent signs of a rise."""
    numbers = sorted(number for _, number in group.sightings)
    if len(numbers) < 2:
        return 1.0
    reach, scale = CLOSE * posts, (group.count - 1) / (len(numbers) - 1)
    by_chance = (group.count - 1) * 2 * CLOSE
    # Post by post, so that one conversation about a word does not hide its uses elsewhere.
    neighbours = (bisect_right(numbers, at + reach) - bisect_left(numbers, at - reach) - 1 for at in numbers)
    return 1 / fmean(min(1, (1 + by_chance) / (1 + scale * count)) for count in neighbours)


def has_conversations(tally: Tally) -> bool:
    """Where honest words do not come in bursts, one that does is the more suspect."""
    groups = [
        group for group in tally.groups.values() if LEAST_POSTS_FOR_BURSTS <= group.count <= MOST_SIGHTINGS
    ]
    return bool(groups) and fmean(burstiness(group, tally.posts) for group in groups) > CHANCE_BURSTINESS


def shared_posts(group: Group, other: Group) -> tuple[float, float]:
    """The share of each one's posts that have the other too."""
    least_lot = max(each.sightings[0][0] if each.count > MOST_SIGHTINGS else 0 for each in (group, other))
    ours, theirs = ({one for one in each.sightings if one[0] >= least_lot} for each in (group, other))
    return len(ours & theirs) / max(len(ours), 1), len(ours & theirs) / max(len(theirs), 1)
