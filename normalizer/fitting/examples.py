"""The posts that a fit learns from: honest ones as they are, and attacks on them."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import regex

from normalizer.fitting.attacks import WORD, Attacker, replaced
from normalizer.fitting.disguises import SLIPS
from normalizer.fitting.oddities import Oddities
from normalizer.fitting.relatives import relative_sentence
from normalizer.fitting.sentences import common_words, sentence
from normalizer.tables.word_list import WordList


class Post(NamedTuple):
    text: str
    language: str = "en"


class Example(NamedTuple):
    typed: str
    clean: str
    weight: float = 1
    language: str = "en"
    is_dense: bool = False
    is_real: bool = False


class Examples:
    def __init__(self, listed: WordList, seed: int) -> None:
        self.rng = Random(seed)
        self._attackers = {each.language.code: Attacker(each, self.rng) for each in listed.vocabularies}
        self.oddities = Oddities(self.rng, listed.vocabularies[0].categories)

    def attacker(self, code: str) -> Attacker:
        """English abuse is borrowed everywhere."""
        return self._attackers["en" if self.rng.random() < 0.04 else code]

    def excerpt(self, text: str, share: float) -> str:
        """At times only a few words of it, since many posts are that short."""
        parts = text.split(" ")[:40]
        if self.rng.random() < share:
            start = self.rng.randrange(len(parts))
            parts = parts[start : start + self.rng.randint(1, 7)]
        return " ".join(parts)

    def sparse(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        for post in self.rng.choices(posts, k=count):
            attacker, clean = self.attacker(post.language), self.excerpt(post.text, 0.5)
            # One disguised word does not make the names and codes around it disguises too.
            if self.rng.random() < 0.12:
                clean = self.oddities.among(clean)
            elif self.rng.random() < 0.08:
                clean = self.oddities.among(clean, [self.oddities.token("N") for _ in range(3)])
            if self.rng.random() < 0.7:
                clean = attacker.with_term(clean)
                # Abuse seldom has just the one term.
                if len(clean) > 12 and self.rng.random() < 0.4:
                    clean = attacker.with_term(clean, even_if_present=True)
            # Where a term makes no sense, a reader sees none in a slip. Only English has enough `in_place`.
            with_slips = post.language != "en" or self.rng.random() < 0.25
            typed, times = attacker.sparse(clean, with_slips), 1
            if len(clean) < 30 and self.rng.random() < 0.1:
                times = self.rng.randint(2, 5)
            yield from self._attacked(attacker, " ".join([typed] * times), " ".join([clean] * times))

    def with_terms(self, posts: Sequence[Post]) -> list[Post]:
        return [post for post in posts if self._attackers[post.language].terms_in(post.text)]

    def in_place(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        """Terms in disguise, where people wrote one in posts `with_terms`."""
        for post in self.rng.choices(posts, k=count):
            attacker = self._attackers[post.language]
            clean = self._around(post.text, self.rng.choice(attacker.terms_in(post.text)))
            clean = attacker.with_other_term(clean) if self.rng.random() < 0.6 else clean
            yield from self._attacked(attacker, attacker.sparse(clean), clean)

    def with_strangers(self, posts: Sequence[Post]) -> list[Post]:
        """Only English has enough attacks `in_place` to set against its namesakes."""
        return [
            post for post in posts if post.language == "en" and self._attackers["en"].strangers_in(post.text)
        ]

    def namesakes(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        """Honest words near a term, where people wrote an unknown one in posts `with_strangers`."""
        for post in self.rng.choices(posts, k=count):
            attacker = self._attackers[post.language]
            word = self.rng.choice(attacker.strangers_in(post.text))
            namesake = attacker.namesake(max(common_words(post.language, 3, self.rng), key=len))
            if self.rng.random() < 0.15:
                text = self.oddities.addressed(self.excerpt(post.text, 0.3), namesake)
            else:
                text = self._around(replaced(post.text, word, namesake), word)
            yield Example(text, text, language=post.language)

    def _around(self, text: str, word: "regex.Match[str]") -> str:
        """The part of the text that has the word: at times only a few words, as in `excerpt`."""
        reach = 5 if self.rng.random() < 0.35 else 25
        place, parts = text.count(" ", 0, word.start()), text.split(" ")
        before, after = (self.rng.randint(reach // 2, reach) for _ in range(2))
        return " ".join(parts[max(0, place - before) : place + after + 1])

    def dense(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        for post in self.rng.choices(posts, k=count):
            attacker, clean = self._attackers[post.language], self.excerpt(post.text, 0.15)
            if self.rng.random() < 0.3:
                clean = attacker.with_term(clean)
            for example in self._attacked(attacker, attacker.dense(clean), clean):
                yield example._replace(is_dense=True)

    def _attacked(self, attacker: Attacker, typed: str, clean: str) -> Iterator[Example]:
        if typed != clean:
            before, after = attacker.padded() if self.rng.random() < 0.06 else ("", "")
            yield Example(before + typed + after, before + clean + after)

    def _drawled(self, text: str, attacker: Attacker) -> str:
        def drawl(word: "regex.Match[str]") -> str:
            is_chosen = self.rng.random() < 0.2 and attacker.is_innocent(word[0])
            return word[0] + word[0][-1] * self.rng.randint(2, 5) * is_chosen

        return WORD.sub(drawl, text)

    def relatives(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        """Honest posts in languages that no word list has."""
        for _ in range(count):
            text = relative_sentence(self.rng)
            text = self.oddities.texted(text) if self.rng.random() < 0.15 else text
            yield Example(text, text, language="")

    def odd(self, posts: Sequence[Post], count: int) -> Iterator[Example]:
        """Honest posts of the kinds that are most easily taken for attacks."""
        rng, oddities = self.rng, self.oddities
        for post in rng.choices(posts, k=count):
            attacker, text, kind = self._attackers[post.language], self.excerpt(post.text, 0.6), rng.random()
            language = post.language
            if rng.random() < 0.15:
                text = attacker.with_term(text)
            if kind < 0.08:
                # A domain's own tokens turn up in everyday talk too.
                tokens = [token for token in post.text.split() if not token.rstrip(".,").isalpha()]
                text = oddities.among(sentence("en", rng), tokens)
            elif kind < 0.45 and post.language != "en":
                text = oddities.among(
                    text, [oddities.inflected(post.language, attacker.term()) for _ in range(3)]
                )
            elif kind < 0.13:
                text = oddities.listing()
            elif kind < 0.6:
                text = oddities.among(text)
            elif kind < 0.76:
                text, language = oddities.foreign(), ""
                text = oddities.texted(text) if rng.random() < 0.3 else text
            elif kind < 0.8 and post.language != "en":
                text = self._drawled(text, attacker)
            elif kind < 0.9 or not (
                found := [word for word in WORD.finditer(text) if attacker.is_innocent(word[0])]
            ):
                text = oddities.retyped(text)
            else:
                word = rng.choice(found)
                text = text[: word.start()] + attacker.disguise(word[0], SLIPS) + text[word.end() :]
            yield Example(text, text, language=language)
