"""The words of one language, as plain data."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path
from typing import Self

import wordfreq

from normalizer.build.tables.word_pairs import WordPairs
from normalizer.data import language_files as languages
from normalizer.data.language_files import Language
from normalizer.errors import ModelError
from normalizer.lists.shipped import honest_spellings
from normalizer.model.lexicon import words
from normalizer.model.lexicon.words import UNLISTED_COST, UNLISTED_TERM_COST

# About one word in seventy is in no list.
UNKNOWN_WORD_COST = 42
STANDALONE_COST = 168
STANDALONE_COST_BY_LENGTH = {1: 50, 2: 98, 3: 126, 4: 142, 5: 155}
# The lists split `don't` and `1990s` at times, which makes bare letters look commoner than they are.
LONE_LETTER_COST = 100
TABOO_CATEGORIES = ("profanity", "slur")

# These bound a model's memory.
MOST_WORDS = 70_000
MOST_WRITABLE_WORDS = 50_000
RAREST_COST = 152
# Nearly every short string is in a frequency list, so a short word must be commoner to count as one.
RAREST_COST_BY_LENGTH = {2: 118, 3: 132, 4: 145}
# Many people type without accents.
UNACCENTED_COST = 25
RAREST_WRITABLE_UNACCENTED_COST = 135
# A pattern stands for no more terms than this, commonest first.
MOST_MATCHES = 200
MOST_ATTESTED_WORDS = 400_000


@dataclass(slots=True)
class Entry:
    cost: int
    traits: int = 0


@dataclass(eq=False)
class Vocabulary:
    language: Language
    entries: dict[str, Entry]  # by folded spelling
    writable: list[str]  # the words that a repair may produce, commonest first
    categories: dict[str, str] = field(default_factory=dict)  # by sensitive term
    pairs: WordPairs | None = None
    rare_words: str = ""  # attested, but too rare for an entry; parted by spaces, which takes far less memory

    def add_terms(self, categories: Mapping[str, str], costs: Mapping[str, int]) -> None:
        is_spelled, taboo = spelling_of(self.language).fullmatch, set(self.language.taboo.split())
        for term, category in categories.items():
            if not is_spelled(term):
                continue
            entry = self.entries.setdefault(term, Entry(UNLISTED_COST, words.NAMELIKE))
            is_taboo = category in TABOO_CATEGORIES or term in taboo or term[:-1] in taboo
            entry.cost = min(costs.get(term, UNLISTED_COST) - words.TERM_BONUS, UNLISTED_TERM_COST)
            entry.traits &= words.NAMELIKE
            entry.traits |= words.SENSITIVE | words.ESTABLISHED | words.STANDALONE | words.TABOO * is_taboo
            self.categories[term] = category
            self.writable.append(term)

    def finished(self) -> Self:
        entries = self.entries
        for word in self.language.capitalized.split():
            entries[word].traits |= words.CAPITALIZED
        self.writable = sorted(sorted(set(self.writable)), key=lambda word: entries[word].cost)
        # Nothing changes an entry from here on, so words share a few thousand.
        shared: dict[tuple[int, int], Entry] = {}
        for word, entry in entries.items():
            entries[word] = shared.setdefault((entry.cost, entry.traits), entry)
        return self


def word_costs(code: str, size: str = "best") -> Iterator[tuple[str, int]]:
    """Commonest first, from `CODE.txt` beside the language's file, or else from wordfreq."""
    if (own := languages.FOLDER / f"{code}.txt").exists():
        counts = _counts_in(own)
        total = sum(counts.values())
        for word in sorted(counts, key=counts.__getitem__, reverse=True):
            yield word, round(-10 * math.log(counts[word] / total))
        return
    path = wordfreq.available_languages(size).get(code)
    if path is None:
        raise ModelError(f"wordfreq has no list for {code!r}; put its words and their counts in {own}")
    # It files words by hundredths of a power of ten.
    for centibels, bucket in enumerate(wordfreq.read_cBpack(path)):
        cost = round(centibels * math.log(10) / 10)
        # It writes every number of several digits with zeros, and lists emoji too.
        for word in bucket:
            if word.isalpha() or ("00" not in word and _ends_word(word[-1]) and not word.isdigit()):
                yield word, cost


def _counts_in(path: Path) -> dict[str, float]:
    counts = {}
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if row := re.fullmatch(r"\s*(\S+)\s+(?=[\d.]*[1-9])(\d+\.?\d*)\s*", line):
            counts[row[1]] = float(row[2])
        elif line.strip():
            raise ModelError(f"{path}, line {number}: expected a word and a count above 0")
    return counts


def _ends_word(character: str) -> bool:
    """The vowel signs of Indian scripts are marks, not letters."""
    return character.isalnum() or (unicodedata.category(character)[0] == "M" and character < "\N{EN QUAD}")


def unaccented(language: Language) -> dict[int, str]:
    """A `str.translate` table."""
    bases = {letter: unicodedata.normalize("NFD", letter)[0] for letter in language.letters}
    bases |= {"ł": "l", "ı": "i"}
    return {
        ord(letter): base
        for letter, base in bases.items()
        if base != letter and letter in language.letters and letter not in language.own_letters
    }


def spelling_of(language: Language) -> re.Pattern[str]:
    return re.compile(f"[{language.letters}]+(?:'[{language.letters}]+)?")


def stands_alone(word: str, cost: int) -> bool:
    return cost <= STANDALONE_COST_BY_LENGTH.get(len(word), STANDALONE_COST)


def from_frequencies(language: Language) -> Vocabulary:
    listed = dict(islice(word_costs(language.code), MOST_ATTESTED_WORDS))
    common = dict(takewhile(lambda item: item[1] <= RAREST_COST, islice(listed.items(), MOST_WORDS)))
    categories = {
        term: category
        for category, patterns in reversed(language.terms.items())
        for term in _matching_terms(patterns.split(), language, listed)
    }
    # A term's second spelling may be listed as a word of its own.
    for term, category in list(categories.items()):
        categories |= {other: category for other in honest_spellings(term, language) if other in listed}
    is_spelled, bare = spelling_of(language).fullmatch, unaccented(language)
    entries = {word: _entry(word, cost) for word, cost in common.items()}
    writable = [word for word, entry in entries.items() if entry.traits and is_spelled(word)]
    vocabulary = Vocabulary(language, entries, writable[:MOST_WRITABLE_WORDS])
    vocabulary.add_terms(categories, listed)
    vocabulary.rare_words = " ".join(word for word in islice(listed, len(common), None) if len(word) > 4)

    writable_words = set(vocabulary.writable)
    for word, entry in list(entries.items()):
        others = [(other, 0) for other in honest_spellings(word, language)[1:]]
        for other, extra in [*others, (word.translate(bare), UNACCENTED_COST)]:
            if other in entries or not entry.traits:
                continue
            entries[other] = Entry(entry.cost + extra, entry.traits)
            if word in vocabulary.categories:
                vocabulary.categories[other] = vocabulary.categories[word]
            is_common = entry.cost + extra <= RAREST_WRITABLE_UNACCENTED_COST or word in vocabulary.categories
            if word in writable_words and (is_common or not extra):
                vocabulary.writable.append(other)
    return vocabulary.finished()


def _entry(word: str, cost: int) -> Entry:
    if len(word) == 1:
        is_word = cost <= STANDALONE_COST_BY_LENGTH[2] - 30
        cost = cost if is_word else max(cost, LONE_LETTER_COST)
        return Entry(cost, words.ESTABLISHED | words.STANDALONE * is_word)
    if cost > RAREST_COST_BY_LENGTH.get(len(word), RAREST_COST):
        return Entry(cost + UNACCENTED_COST)
    return Entry(cost, words.ESTABLISHED | words.STANDALONE * stands_alone(word, cost))


def _matching_terms(patterns: list[str], language: Language, listed: Mapping[str, int]) -> Iterator[str]:
    is_spelled = spelling_of(language).fullmatch
    text = "\n".join(listed) if any("*" in pattern for pattern in patterns) else ""
    for pattern in patterns:
        if "*" in pattern:
            matches = filter(is_spelled, _matches(text, pattern, unaccented(language)))
            yield from islice(matches, MOST_MATCHES)
        elif pattern.endswith("-"):
            yield from _forms(pattern[:-1], language, listed)
        else:
            yield pattern


def _forms(stem: str, language: Language, listed: Mapping[str, int]) -> list[str]:
    forms = [stem + ending for ending in language.endings.split() if stem + ending in listed]
    # A stem is a term itself only if it is about as common as its forms: `idiot`, but not `put`.
    # Where clitics are written before a word, the stem is that word.
    is_common = listed.get(stem, UNLISTED_COST) <= min(map(listed.__getitem__, forms), default=0) + 15
    if language.beginnings or not forms or (len(stem) > 3 and is_common):
        forms.insert(0, stem)
    with_clitics = [beginning + form for beginning in language.beginnings.split() for form in forms]
    return forms + [form for form in with_clitics if form in listed]


def _matches(text: str, pattern: str, bare: dict[int, str]) -> Iterator[str]:
    """The lines that fit a pattern with `*` at either end, whatever their accents."""
    middle = "".join(
        f"[{letter}{''.join(chr(code) for code, base in bare.items() if base == letter)}]"
        for letter in pattern.strip("*")
    )
    for match in re.finditer(middle + (".*" if pattern.endswith("*") else "(?=\n)"), text):
        start = text.rfind("\n", 0, match.start()) + 1
        if pattern.startswith("*") or start == match.start():
            yield text[start : match.end()]
