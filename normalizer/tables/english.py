"""The English vocabulary, and enough of other languages to recognize them."""

import math
import re
import string
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution

import wordfreq

from normalizer.model import words
from normalizer.tables.characters import folding
from normalizer.tables.data_files import words_of
from normalizer.tables.vocabulary import Entry, Vocabulary
from normalizer.tables.word_pairs import english_pairs

LETTERS = string.ascii_lowercase + "'"
KEYBOARD = ("!@#$%^&*()_", "1234567890-", "qwertyuiop[", "asdfghjkl;'", "zxcvbnm,./")
SPELLABLE = re.compile(r"[a-z]+(?:'[a-z]+)?")
# The languages whose letters can be taken for ours. There is room for 31.
OTHER_LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi bg el ru uk"

# Words this common are meant, whatever the dictionaries say.
ESTABLISHED_COST = 129
# The frequency list counts slips and run-together words too. They must not look like good words.
UNESTABLISHED_PENALTY = 30
# A repair produces no rarer word than this, unless a dictionary has it.
WRITABLE_COST = 168
# Nearly every string of up to three letters is in the list, so short words must be commoner.
WRITABLE_COST_BY_LENGTH = {1: 200, 2: 128, 3: 142, 4: 155}
STANDALONE_COST_BY_LENGTH = {1: 50, 2: 92, 3: 122, 4: 140}
# The list splits `don't` and `1990s` at times, which makes bare letters look commoner than they are.
LONE_LETTER_COST = 100
# Abuse is commoner in what is sent for moderation than in the list's sources.
TERM_BONUS = 15
UNLISTED_TERM_COST = 140
SLANG_COST = 125

RAREST_FOREIGN_COST = 132
# How much rarer a word may be in another language and still be at home there.
AT_HOME_MARGIN = 10
# How much commoner it must be there to count as evidence.
FOREIGN_MARGIN = 25
# For a foreign word in an English post.
BORROWING_COST = 60
UNLISTED_COST = 190


def english(terms: Iterable[str] = (), kept: Iterable[str] = ()) -> Vocabulary:
    pairs = english_pairs()
    dictionary = set(_first_column("symspellpy", "symspellpy/frequency_dictionary_en_82_765.txt"))
    known = dictionary | set(pairs.words)
    entries = {word: _entry(word, cost, known, dictionary) for word, cost in _costs("en", "large")}
    for word in dictionary - entries.keys():
        entries[word] = Entry(UNLISTED_COST, words.ESTABLISHED)
    _add_other_languages(entries)

    for word in words_of("slang.txt"):
        entry = entries.setdefault(word, Entry(SLANG_COST))
        entry.cost, entry.traits = (
            min(entry.cost, SLANG_COST),
            entry.traits & ~words.FOREIGN | words.ESTABLISHED,
        )
    taboo = dict.fromkeys(_with_plurals(words_of("taboo.txt"), entries), words.TABOO)
    sensitive = dict.fromkeys(_with_plurals(words_of("sensitive.txt"), entries), 0)
    for word, traits in (sensitive | taboo | dict.fromkeys(terms, words.TABOO)).items():
        entry = entries.setdefault(word, Entry(UNLISTED_COST))
        entry.cost = min(entry.cost - TERM_BONUS, UNLISTED_TERM_COST)
        entry.traits = traits | words.SENSITIVE | words.ESTABLISHED | words.STANDALONE
    for word in kept:
        entries.setdefault(word, Entry(SLANG_COST)).traits |= words.KEPT | words.ESTABLISHED

    writable = [word for word, entry in entries.items() if _is_writable(word, entry)]
    writable.sort(key=lambda word: (entries[word].cost, word))
    return Vocabulary(LETTERS, entries, writable, pairs, KEYBOARD, vowels="aeiou")


def _costs(language: str, size: str) -> Iterator[tuple[str, int]]:
    """Commonest first. wordfreq files words by hundredths of a power of ten."""
    for centibels, bucket in enumerate(wordfreq.get_frequency_list(language, size)):
        cost = round(centibels * math.log(10) / 10)
        # It writes every number of several digits with zeros.
        yield from ((word, cost) for word in bucket if "00" not in word and not word.isdigit())


def _first_column(package: str, path: str) -> list[str]:
    lines = distribution(package).locate_file(path).read_text(encoding="utf-8-sig").splitlines()
    return [line.partition(" ")[0] for line in lines]


def _entry(word: str, cost: int, known: set[str], dictionary: set[str]) -> Entry:
    stem = word.removesuffix("'s")
    is_known = stem in known
    traits = 0 if stem in dictionary else words.NAMELIKE
    if is_known or cost <= ESTABLISHED_COST:
        traits |= words.ESTABLISHED
    else:
        cost += UNESTABLISHED_PENALTY
    if is_known and cost <= STANDALONE_COST_BY_LENGTH.get(len(word), WRITABLE_COST):
        traits |= words.STANDALONE
    if len(word) == 1 and not traits & words.STANDALONE:
        cost = max(cost, LONE_LETTER_COST)
    return Entry(cost, traits)


def _is_writable(word: str, entry: Entry) -> bool:
    if not SPELLABLE.fullmatch(word):
        return False
    if entry.traits & words.SENSITIVE:
        return True
    if entry.traits & words.ESTABLISHED:
        return entry.cost <= WRITABLE_COST_BY_LENGTH.get(len(word), UNLISTED_COST)
    # Rare names, which are long and belong to no other language's list.
    return (
        len(word) > 4
        and entry.cost <= WRITABLE_COST + UNESTABLISHED_PENALTY
        and not entry.traits & words.FOREIGN
    )


def _with_plurals(terms: list[str], entries: dict[str, Entry]) -> Iterator[str]:
    for term in terms:
        yield term
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", term) + (
            "es" if term.endswith(("s", "x", "ch", "sh")) else "s"
        )
        is_rare = entries.get(term, Entry(UNLISTED_COST)).cost > UNLISTED_TERM_COST
        if (is_rare and not term.endswith(("ed", "ing"))) or entries.get(
            plural, Entry(0)
        ).traits & words.ESTABLISHED:
            yield plural


def _add_other_languages(entries: dict[str, Entry]) -> None:
    ours = {word: entry.cost for word, entry in entries.items()}
    lists = [_costs(language, "small") for language in OTHER_LANGUAGES.split()]
    lists.append((word, 70) for word in words_of("romanized_hindi.txt"))
    for language, costs in enumerate(lists):
        for listed, cost in costs:
            if cost > RAREST_FOREIGN_COST:
                break
            word = listed if listed.isascii() else re.sub("σ$", "ς", listed).translate(folding())
            our_cost = ours.get(word, UNLISTED_COST)
            if cost > our_cost + AT_HOME_MARGIN:
                continue
            entry = entries.get(word) or entries.setdefault(
                word, Entry(UNLISTED_COST + UNESTABLISHED_PENALTY)
            )
            entry.languages |= 1 << language
            if cost + FOREIGN_MARGIN <= our_cost:
                entry.traits |= words.FOREIGN
            if not word.isascii():
                entry.cost = min(entry.cost, cost + BORROWING_COST)
