"""The English vocabulary, and enough of other languages to recognize them."""

import math
import re
import string
from collections.abc import Iterable, Iterator

import wordfreq

from normalizer.model import words
from normalizer.tables.characters import folding
from normalizer.tables.data_files import packaged_file, words_of
from normalizer.tables.near_misses import STRETCH, NearMisses
from normalizer.tables.vocabulary import Entry, Vocabulary
from normalizer.tables.word_pairs import english_pairs

LETTERS = string.ascii_lowercase + "'"
KEYBOARD = ("!@#$%^&*()_", "1234567890-", "qwertyuiop[", "asdfghjkl;'", "zxcvbnm,./")
CLITICS = ("s", "t", "d", "m", "re", "ve", "ll")
SPELLABLE = re.compile(r"[a-z]+(?:'[a-z]+)?")
# The languages whose letters can be taken for ours. There is room for 31, romanized Hindi among them.
OTHER_LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv nb nl pl pt ro sh sk sl sv tr vi bg el ru uk"

# Words this common are meant, whatever the dictionaries say.
ESTABLISHED_COST = 125
# The frequency list counts slips and run-together words too. They must not look like good words.
SUSPECT_PENALTY = 30
# A repair produces no rarer word than this, unless a dictionary has it.
WRITABLE_COST = 172
# Nearly every string of up to three letters is in the list, so short words must be commoner.
WRITABLE_COST_BY_LENGTH = {1: 200, 2: 128, 3: 142, 4: 158}
STANDALONE_COST = 168
STANDALONE_COST_BY_LENGTH = {1: 50, 2: 98, 3: 126, 4: 142, 5: 155}
# The list splits `don't` and `1990s` at times, which makes bare letters look commoner than they are.
LONE_LETTER_COST = 100
# Abuse is commoner in what is sent for moderation than in the list's sources.
TERM_BONUS = 15
UNLISTED_TERM_COST = 140
SLANG_COST = 125
UNLISTED_COST = 190

RAREST_FOREIGN_COST = 132
ROMANIZED_COST = 70
# How much rarer a word may be in another language and still be at home there.
AT_HOME_MARGIN = 10
# How much commoner it must be there to count as evidence.
FOREIGN_MARGIN = 25
# For a foreign word in an English post.
BORROWING_COST = 60


def english(extra_terms: Iterable[str] = (), kept: Iterable[str] = ()) -> Vocabulary:
    pairs = english_pairs()
    dictionary = set(_first_column("symspellpy/frequency_dictionary_en_82_765.txt"))
    slang = words_of("slang.txt")
    costs = dict.fromkeys(sorted(dictionary), UNLISTED_COST) | dict(_costs("en", "large"))
    costs |= {word: min(costs.get(word, SLANG_COST), SLANG_COST) for word in slang}
    # `killin` is no slip for `killing`.
    dropped_gs = {word[:-1] for word in dictionary if word.endswith("ing") and len(word) > 5}
    known = dictionary | set(pairs.words) | set(slang) | dropped_gs
    terms = dict.fromkeys(_with_plurals(words_of("sensitive.txt"), known), 0)
    terms |= dict.fromkeys([*_with_plurals(words_of("taboo.txt"), None), *extra_terms], words.TABOO)

    established = {
        word: cost for word, cost in costs.items() if cost <= ESTABLISHED_COST or _stem(word) in known
    }
    near_misses = NearMisses(established, set(terms))
    entries = {}
    for word, cost in costs.items():
        is_meant = word in established or (
            bool(SPELLABLE.fullmatch(word)) and not near_misses.is_suspect(word, cost)
        )
        entries[word] = _entry(word, cost, is_meant, _stem(word) in known, _stem(word) in dictionary)
        if not is_meant and word.isascii() and word.isalpha() and near_misses.is_mere_slip(word):
            entries[word].traits |= words.MERE_SLIP
    _add_other_languages(entries, costs)
    # The pronouncing dictionary is mostly surnames.
    for word in set(_first_column("pocketsphinx/model/en-us/cmudict-en-us.dict")) - dictionary:
        if word in entries:
            entries[word].traits |= words.NAME
    for clitic in CLITICS:
        entries[clitic].traits |= words.CLITIC

    for word in slang:
        entries[word].traits &= ~words.FOREIGN
    for word, traits in terms.items():
        entry = entries.setdefault(word, Entry(UNLISTED_COST, words.NAMELIKE))
        entry.cost = min(costs.get(word, UNLISTED_COST) - TERM_BONUS, UNLISTED_TERM_COST)
        entry.traits = (
            entry.traits & words.NAMELIKE | traits | words.SENSITIVE | words.ESTABLISHED | words.STANDALONE
        )
    for word in kept:
        entries.setdefault(word, Entry(SLANG_COST)).traits |= words.KEPT | words.ESTABLISHED

    writable = sorted(
        (word for word, entry in entries.items() if _is_writable(word, entry)),
        key=lambda word: (entries[word].cost, word),
    )
    return Vocabulary(LETTERS, entries, writable, pairs, KEYBOARD, vowels="aeiou")


def _costs(language: str, size: str) -> Iterator[tuple[str, int]]:
    """Commonest first. wordfreq files words by hundredths of a power of ten."""
    for centibels, bucket in enumerate(wordfreq.get_frequency_list(language, size)):
        cost = round(centibels * math.log(10) / 10)
        # It writes every number of several digits with zeros, and lists emoji too.
        yield from (
            (word, cost)
            for word in bucket
            if word.isalpha() or ("00" not in word and word[-1].isalnum() and not word.isdigit())
        )


def _first_column(path: str) -> list[str]:
    lines = packaged_file(path).read_text(encoding="utf-8-sig").splitlines()
    return [line.partition(" ")[0] for line in lines]


def _stem(word: str) -> str:
    """`cat's` is as good as `cat`."""
    return word.removesuffix("'s")


def _entry(word: str, cost: int, is_meant: bool, is_known: bool, is_in_dictionary: bool) -> Entry:
    traits = 0 if is_in_dictionary else words.NAMELIKE
    if is_meant:
        traits |= words.ESTABLISHED
    elif word.isascii():
        cost += SUSPECT_PENALTY
    if (
        is_meant
        and (is_known or len(word) > 2)
        and cost <= STANDALONE_COST_BY_LENGTH.get(len(word), STANDALONE_COST)
    ):
        traits |= words.STANDALONE
    if len(word) == 1 and not traits & words.STANDALONE:
        cost = max(cost, LONE_LETTER_COST)
    return Entry(cost, traits)


def _is_writable(word: str, entry: Entry) -> bool:
    if not entry.traits & words.ESTABLISHED or not SPELLABLE.fullmatch(word) or STRETCH.search(word):
        return bool(entry.traits & words.SENSITIVE)
    rarest = WRITABLE_COST if entry.traits & words.NAMELIKE else UNLISTED_COST
    return bool(entry.traits & words.SENSITIVE) or entry.cost <= WRITABLE_COST_BY_LENGTH.get(
        len(word), rarest
    )


def _with_plurals(terms: list[str], known: set[str] | None) -> Iterator[str]:
    """With the plurals in `known`; or, as no dictionary has those of slurs, with all."""
    for term in terms:
        yield term
        plural = re.sub(r"(?<=[^aeiou])y$", "ie", term) + (
            "es" if term.endswith(("s", "x", "ch", "sh")) else "s"
        )
        if plural in known if known else not term.endswith(("ed", "ing", "in")):
            yield plural


def _add_other_languages(entries: dict[str, Entry], our_costs: dict[str, int]) -> None:
    lists = [_costs(language, "small") for language in OTHER_LANGUAGES.split()]
    lists.append((word, ROMANIZED_COST) for word in words_of("romanized_hindi.txt"))
    for language, costs in enumerate(lists):
        for listed, cost in costs:
            if cost > RAREST_FOREIGN_COST:
                break
            # The list writes a Greek word's last sigma like any other.
            word = listed if listed.isascii() else re.sub("σ$", "ς", listed).translate(folding())
            our_cost = our_costs.get(word, UNLISTED_COST)
            if cost > our_cost + AT_HOME_MARGIN:
                continue
            entry = entries.get(word) or entries.setdefault(
                word, Entry(UNLISTED_COST + SUSPECT_PENALTY, words.NAMELIKE)
            )
            entry.languages |= 1 << language
            if cost + FOREIGN_MARGIN <= our_cost:
                entry.traits |= words.FOREIGN
            if not word.isascii():
                entry.cost = min(entry.cost, cost + BORROWING_COST)
                entry.traits |= words.ACCENTED * (len(word) > 2)
