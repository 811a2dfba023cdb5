"""The project's attack generator: sparse attacks on a word or two, and dense ones on a whole post."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from random import Random

import regex

from normalizer.build.tables.vocabulary import Vocabulary
from normalizer.model.lexicon import words
from normalizer.training.disguises import (
    DELIBERATE,
    FOR_TERMS,
    MASKS,
    SLIPS,
    D,
    Disguise,
    Disguiser,
    some_separators,
)

WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’][\p{L}\p{M}]+)?")
WORD_OR_NUMBER = regex.compile(f"{WORD.pattern}|[0-9]+")
ALL_TWINS = re.compile(r"[aceijopsxy]+|\w\w?", re.IGNORECASE)
INVISIBLE = "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH JOINER}\N{WORD JOINER}"
TYPOS = SLIPS | {D.by_sound: 0.5}
BY_SOUND: dict[Disguise, float] = {
    D.by_sound: 6,
    D.doubled: 2,
    D.stretched: 1,
    D.dropped: 1,
    D.without_vowels: 1,
}
# How a dense attack disguises its words, and how often it is chosen.
DENSE: list[tuple[dict[Disguise, float], float]] = [
    (TYPOS, 7), (TYPOS | {D.misspelled: 14}, 6), (BY_SOUND, 2), ({D.shuffled: 1}, 1),
    ({D.mistyped: 1}, 2), ({D.without_vowels: 1}, 1), ({D.leet: 1}, 3), ({D.drawn: 1}, 3),
    ({D.shapes: 5, D.accents: 3, D.odd_shape: 1}, 3), ({D.accents: 1}, 2), ({D.twins: 1}, 1),
    ({D.in_font: 1}, 1), ({D.spelled_out: 1}, 1), ({D.intruded: 1}, 1), (DELIBERATE, 1),
]  # fmt: skip


def replaced(text: str, word: "regex.Match[str]", new: str) -> str:
    """The new word takes the place and the case of the old."""
    if word[0].isupper() and len(word[0]) > 1:
        new = new.upper()
    elif word[0][0].isupper():
        new = new[0].upper() + new[1:]
    return text[: word.start()] + new + text[word.end() :]


def _shortened(word: str) -> list[str]:
    """Itself, and without each letter. Two words that share one of these are a slip apart."""
    return [word[:cut] + word[cut + 1 :] for cut in range(len(word) + 1)]


class Attacker:
    """Attacks text in one language."""

    def __init__(self, vocabulary: Vocabulary, rng: Random) -> None:
        self.rng = rng
        self._disguiser = Disguiser(
            vocabulary.language,
            rng,
            {word for word, entry in vocabulary.entries.items() if not entry.traits & words.ESTABLISHED},
        )
        self._categories = vocabulary.categories
        entries = vocabulary.entries
        self._terms = sorted(vocabulary.categories)
        # Rare terms are attacked far more often than they are written, and taboo ones most of all.
        weights = [
            2 ** (entries[term].cost / -30) * (3 if entries[term].traits & words.TABOO else 1)
            for term in self._terms
        ]
        self._weights = list(accumulate(weights))
        self._entries = entries
        self._near_terms = {each for term in self._terms if len(term) > 3 for each in _shortened(term)}
        self._by_category = defaultdict[str, dict[str, float]](dict)
        for term, weight in zip(self._terms, weights, strict=True):
            self._by_category[self._categories[term]][term] = weight

    def terms_in(self, text: str) -> list["regex.Match[str]"]:
        return [word for word in WORD.finditer(text) if word[0].lower() in self._categories]

    def strangers_in(self, text: str) -> list["regex.Match[str]"]:
        """The words that the dictionary lacks: names, jargon, other languages."""

        def is_known(word: str) -> bool:
            entry = self._entries.get(word.lower().replace("’", "'"))
            return entry is not None and bool(entry.traits & words.STANDALONE)

        return [word for word in WORD.finditer(text) if len(word[0]) > 3 and not is_known(word[0])]

    def is_near_term(self, word: str) -> bool:
        """Whether it is a slip away from a term, or starts or ends with one."""
        word = word.lower()
        parts = (part for cut in range(3, min(len(word), 8)) for part in (word[:cut], word[-cut:]))
        return not self._near_terms.isdisjoint(_shortened(word)) or any(
            part in self._categories for part in parts
        )

    def with_other_term(self, text: str) -> str:
        """One of its terms gives its place to another of that category."""
        word = self.rng.choice(self.terms_in(text))
        others = self._by_category[self._categories[word[0].lower()]]
        return replaced(text, word, self.rng.choices(list(others), list(others.values()))[0])

    def with_term(self, text: str, even_if_present: bool = False) -> str:
        """The text with a sensitive term in it."""
        rng, found = self.rng, list(WORD.finditer(text))
        is_present = bool(self.terms_in(text)) and not even_if_present
        if not found or (is_present and rng.random() < 0.8):
            return text
        # Mostly in the place of a word that carries meaning, where it fits its neighbours best.
        word = max(rng.choices(found, k=2) + found[-1:] * (rng.random() < 0.3), key=lambda word: len(word[0]))
        return replaced(text, word, self.term())

    def term(self) -> str:
        return self.rng.choices(self._terms, cum_weights=self._weights)[0]

    def is_innocent(self, word: str) -> bool:
        return len(word) > 3 and word.lower() not in self._categories

    def disguise(self, word: str, kinds: dict[Disguise, float]) -> str:
        [kind] = self.rng.choices(list(kinds), list(kinds.values()))
        return kind(self._disguiser, word)

    def sparse(self, text: str, with_slips: bool = True) -> str:
        """One word is disguised, and at times another. A term may also get what could be an accident."""
        rng = self.rng
        if rng.random() < 0.03 and (
            found := [word for word in WORD.finditer(text) if ALL_TWINS.fullmatch(word[0])]
        ):
            word = max(rng.choices(found, k=3), key=lambda word: len(word[0]))
            twins = "".join(self.disguise(letter, {D.twins: 1}) for letter in word[0])
            text = text[: word.start()] + twins + text[word.end() :]
            return self._disguised_words(text, WORD, {D.twins: 1}, rng.choice([0, 0.3]), 4)
        kinds = DELIBERATE | (FOR_TERMS if with_slips else MASKS)
        if rng.random() < 0.3 and len(self.terms_in(text)) > 1:
            return self._each_term(text, kinds)
        for _ in range(rng.choice([1, 1, 1, 1, 2])):
            found = [word for word in WORD.finditer(text) if len(word[0]) > 2]
            terms = [word for word in found if word[0].lower() in self._categories]
            if not found:
                break
            is_term = bool(terms) and rng.random() < 0.85
            word = (
                rng.choice(terms) if is_term else max(rng.choices(found, k=2), key=lambda word: len(word[0]))
            )
            if is_term and with_slips and rng.random() < 0.16:
                text = self._joined_around(text, word)
                continue
            typed = self.disguise(word[0], kinds if terms else DELIBERATE)
            if is_term and len(typed) > 2 and rng.random() < 0.1:
                typed = self.disguise(typed, {D.leet: 3, D.stretched: 1, D.spelled_out: 0.5})
            if rng.random() < 0.12:
                typed = rng.choice(
                    [typed.upper(), typed.capitalize(), "".join(rng.choice([c, c.upper()]) for c in typed)]
                )
            if not typed.isalpha() and rng.random() < 0.03:
                return self._among_humps(text[: word.start()], typed, text[word.end() :])
            text = text[: word.start()] + typed + text[word.end() :]
        return text

    def _each_term(self, text: str, kinds: dict[Disguise, float]) -> str:
        """People keep to one way of hiding their words, and most often to a mask."""
        [kind] = self.rng.choices([*kinds, D.blanked], [*kinds.values(), sum(kinds.values()) / 3])
        return WORD.sub(
            lambda word: kind(self._disguiser, word[0]) if word[0].lower() in self._categories else word[0],
            text,
        )

    def _among_humps(self, before: str, typed: str, after: str) -> str:
        return (
            before.removesuffix(" ")
            + typed.capitalize()
            + re.sub(r"^ (\w)", lambda first: first[1].upper(), after)
        )

    def _joined_around(self, text: str, word: "regex.Match[str]") -> str:
        rng = self.rng
        before, after = rng.choice([(1, 0), (1, 0), (0, 1), (0, 1), (1, 1), (2, 0), (3, 1), (6, 6)])
        head, tail = text[: word.start()].rsplit(" ", before), text[word.end() :].split(" ", after)
        if before > 1 and rng.random() < 0.3:
            return "".join(map(str.title, [*head, word[0], *tail]))
        return "".join([*head, word[0], *tail])

    def dense(self, text: str) -> str:
        rng = self.rng
        attacks: list[Callable[[str], str]] = [
            self._some_words,
            self._split,
            self._separated,
            self._merged,
            self._accented,
            str,
        ]
        attack = rng.choices(attacks, [26, 2.3, 6, 5.5, 0.7, 0.6])[0]
        attacked = attack(text)
        if rng.random() < 0.15:
            attacked = rng.choice([self._merged, self._some_words, self._invisible, self._invisible])(
                attacked
            )
        if rng.random() < 0.2 or attack is str:
            # Tools that cut text into tokens put it together again with gaps at its apostrophes or symbols.
            marks = rng.choice([r"(['’])(?=\w)", r"(['’])(?=\w)", r"([^\w\s.,!?'\u200b-\u2064]+)"])
            attacked = re.sub(" +", " ", re.sub(marks, rng.choice([r"\1 ", r" \1 ", r" \1 "]), attacked))
            attacked = self._invisible(attacked) if rng.random() < 0.4 else attacked
        return attacked

    def _some_words(self, text: str) -> str:
        rng = self.rng
        [(kinds, _)] = rng.choices(DENSE, [weight for _, weight in DENSE])
        return self._disguised_words(text, WORD, kinds, rng.uniform(0.12, 1), rng.randint(1, 4))

    def _split(self, text: str) -> str:
        """A tool that splits words does not spare numbers."""
        return self._disguised_words(
            text, WORD_OR_NUMBER, {D.split: 1}, self.rng.uniform(0.12, 1), self.rng.randint(2, 4)
        )

    def _disguised_words(
        self,
        text: str,
        pattern: "regex.Pattern[str]",
        kinds: dict[Disguise, float],
        share: float,
        shortest: int,
    ) -> str:
        def disguised(word: str) -> str:
            return self.disguise(word, kinds) if len(word) >= shortest and self.rng.random() < share else word

        return pattern.sub(lambda word: disguised(word[0]), text)

    def _separated(self, text: str) -> str:
        if self.rng.random() < 0.15:
            return " ".join(text.replace(" ", ""))
        return self._every(text, some_separators(self.rng))

    def _accented(self, text: str) -> str:
        """Every vowel, with the one accent that is nearest on the keyboard. No language has so many."""
        mark = self.rng.choice("\u0301\u0301\u0300\u0302\u0303\u0304\u0308\u0308")
        return unicodedata.normalize(
            "NFC", re.sub(self.rng.choice(["[aeiou]", "[aeiouy]"]), rf"\g<0>{mark}", text)
        )

    def _invisible(self, text: str) -> str:
        return self._every(text, [*INVISIBLE])

    def _every(self, text: str, marks: list[str]) -> str:
        rng, step = self.rng, self.rng.randint(1, 4)

        def cut(part: str) -> str:
            pieces = [part[start : start + step] for start in range(0, len(part), step)]
            return "".join(piece + rng.choice(marks) for piece in pieces[:-1]) + "".join(pieces[-1:])

        return cut(text) if rng.random() < 0.4 else " ".join(map(cut, text.split(" ")))

    def _merged(self, text: str) -> str:
        rng, share = self.rng, self.rng.uniform(0.2, 1)
        if rng.random() < 0.6:
            return re.sub(
                r"(\w+) (\w+)", lambda pair: pair[1] + pair[2] if rng.random() < share else pair[0], text
            )
        return re.sub(r"(?<=\w) (?=\w)", lambda _: "" if rng.random() < share else " ", text)
