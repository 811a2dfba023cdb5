"""The kinds of defense. A defense's base class says at which stage it runs."""

from normalizer.decoder.proposers import CutDefense, GuessDefense, SkipDefense, TidyDefense, WordDefense
from normalizer.model.defense import Defense

__all__ = [
    "CharacterDefense",
    "CutDefense",
    "Defense",
    "FinalDefense",
    "GuessDefense",
    "SkipDefense",
    "TidyDefense",
    "WordDefense",
]


class CharacterDefense(Defense):
    """Edits a `Batch` before any word is read, at positions that meet its rules in `tables.triggers`."""

    def __init__(self, name: str, triggers: int) -> None:
        super().__init__(name)
        self.triggers = triggers


class FinalDefense(Defense):
    """Edits a `Batch` after the decoder, given its `History`."""

    def __init__(self, name: str, reads_every_post: bool = False) -> None:
        """Unless `reads_every_post`, it gets only the posts in which an earlier stage found something."""
        super().__init__(name)
        self.reads_every_post = reads_every_post
        # Then it reads every post too, in a model that has any.
        self.reads_aliases = False
