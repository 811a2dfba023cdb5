"""The names of the defenses and profiles. Importing this does not import torch."""

from collections.abc import Iterable
from functools import cache

from normalizer.errors import OptionError

# A defense's position is its bit in the masks that model files return, so new names go last.
DEFENSES = (
    "markup",
    "direction",
    "tag_characters",
    "invisible",
    "fonts",
    "stacked_marks",
    "upside_down",
    "homoglyphs",
    "accents",
    "leetspeak",
    "censorship",
    "separators",
    "split_words",
    "merged_words",
    "repeats",
    "typos",
    "mixed_case",
    "emoji_words",
)

PROFILES = {
    "standard": tuple(name for name in DEFENSES if name != "emoji_words"),
    "paper": (
        "tag_characters",
        "invisible",
        "fonts",
        "stacked_marks",
        "homoglyphs",
        "censorship",
        "separators",
    ),
}
DEFAULT_PROFILE = "standard"
# These belong to the word stage, which the profile `paper` does not have.
STANDARD_ONLY = ("accents", "leetspeak", "split_words", "merged_words", "repeats", "typos", "mixed_case")

# Word repair stops here. It is far above what platforms let a person post.
DEFAULT_MAX_LENGTH = 100_000


def mask_of(names: Iterable[str]) -> int:
    """The bits of the named defenses."""
    mask = 0
    for name in names:
        if name not in DEFENSES:
            raise OptionError(f"unknown defense {name!r}; the defenses are {', '.join(sorted(DEFENSES))}")
        mask |= 1 << DEFENSES.index(name)
    return mask


@cache
def names_in(mask: int) -> tuple[str, ...]:
    return tuple(name for position, name in enumerate(DEFENSES) if mask >> position & 1)


def check_profile(profile: str) -> str:
    if profile not in PROFILES:
        raise OptionError(f"unknown profile {profile!r}; the profiles are {', '.join(PROFILES)}")
    return profile
