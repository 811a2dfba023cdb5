"""The words of the language that is repaired, as plain data. Another language is another `Vocabulary`."""

from dataclasses import dataclass

from normalizer.tables.word_pairs import WordPairs

# About one word in seventy is in no list.
UNKNOWN_WORD_COST = 42


@dataclass(slots=True)
class Entry:
    cost: int
    traits: int = 0
    languages: int = 0


@dataclass
class Vocabulary:
    letters: str  # the apostrophe last
    entries: dict[str, Entry]  # by folded spelling
    writable: list[str]  # the words that a repair may produce, commonest first
    pairs: WordPairs
    keyboard: tuple[str, ...]  # its rows
    vowels: str
