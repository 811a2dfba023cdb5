"""The posts that a fit learns from: honest ones as they are, and attacks on them."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import regex
from anyascii import anyascii

from normalizer.build.tables.word_list import WordList
from normalizer.training.attacks import WORD, Attacker, replaced
from normalizer.training.disguises import SLIPS, UNMISTAKABLE
from normalizer.training.oddities import Oddities
from normalizer.training.sentences import sentence

# Any that the model does not repair.
OTHER_LANGUAGE = "other"
# For each honest post that suits a kind of made-up post: how many of that kind, and what each weighs.
SPARSE, DENSE, ODD, BORROWED = (0.55, 1.3), (0.35, 0.8), (0.5, 1.8), (0.15, 1.0)
IN_PLACE, NAMESAKES = (3.5, 1.6), (0.6, 0.5)
RESPELLED, RENUMBERED = (0.16, 1.0), (1.2, 1.5)
PADDED_SHARE, SHOUTED_SHARE = 0.1, 0.025
NAMELIKE = regex.compile(r"\b\p{Latin}{3,16}\b")
DIGIT = regex.compile("[0-9]")
PROSE = regex.compile(r"(?:(?:^| )[\p{Ll}\p{Lo}\p{M}]+ .*?){2}")


class Post(NamedTuple):
    text: str
    language: str = "en"
    domain: str = ""


class TrainingPost(NamedTuple):
    typed: str
    clean: str
    weight: float = 1
    language: str = "en"
    is_dense: bool = False
    is_real: bool = False
    is_mixed: bool = False  # only its disguised words are known to be in that language


class Examples:
    def __init__(self, listed: WordList, seed: int) -> None:
        self.rng = Random(seed)
        self._attackers = {each.language.code: Attacker(each, self.rng) for each in listed.vocabularies}
        self.oddities = Oddities(self.rng, listed.vocabularies[0].categories)

        # Honest text of any kind, which pads attacks and lends its odd tokens.
        self._others: Sequence[str] = ["."]
        self._namesakes: list[str] = []

    def draw_on(self, others: Sequence[str]) -> None:
        attacker, found = self._attackers["en"], {word for text in others for word in NAMELIKE.findall(text)}
        self._others = others
        self._namesakes = sorted(
            word for word in found if attacker.is_near_term(anyascii(word)) and attacker.strangers_in(word)
        )

    def all_kinds(self, posts: Sequence[Post], weight: float) -> list[TrainingPost]:
        """The posts themselves, at that weight, and what is made of them."""
        made = [TrainingPost(post.text, post.text, weight, post.language, is_real=True) for post in posts]
        # Names and codes have no words to disguise.
        prose = [post for post in posts if post.language in self._attackers and PROSE.search(post.text)]
        for make, own, (share, own_weight) in (
            (self.sparse, prose, SPARSE),
            (self.in_place, self.with_terms(prose), IN_PLACE),
            (self.namesakes, self.with_strangers(prose), NAMESAKES),
            (self.dense, prose, DENSE),
            (self.odd, prose, ODD),
            (self.renumbered, [post for post in posts if DIGIT.search(post.text)], RENUMBERED),
            (self.borrowed, posts, BORROWED),
            (self.respelled, [post for post in posts if post.language != "en"], RESPELLED),
        ):
            made += [example._replace(weight=own_weight) for example in make(own, round(share * len(own)))]
        return made

    def borrowed(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """English abuse turns up in every language and among any codes, plainly or in disguise."""
        rng, attacker = self.rng, self._attackers["en"]
        for post in rng.choices(posts, k=count):
            parts, term = self.excerpt(post.text, 0.3).split(" "), attacker.term()
            place = rng.randint(0, len(parts))
            typed, clean = (
                " ".join([*parts[:place], word, *parts[place:]])
                for word in (attacker.disguise(term, UNMISTAKABLE) if rng.random() < 0.8 else term, term)
            )
            yield TrainingPost(typed, clean, is_mixed=True)

    def respelled(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """Posts with a few letters swapped throughout, as a dialect or a close relative spells them."""
        rng = self.rng
        for post in rng.choices(posts, k=count):
            swaps = {
                rng.choice(letters): rng.choice([*letters, rng.choice(letters) + rng.choice(letters)])
                for letters in rng.choices(["aeiouyw", "bcdfghjklmnpqrstvwxz"], k=rng.randint(3, 12))
            }
            if (text := post.text.translate(str.maketrans(swaps))) != post.text:
                text = self.excerpt(text, 0.3)
                yield TrainingPost(text, text, language=OTHER_LANGUAGE)

    def renumbered(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """Real numbers and codes, whose digits all happen to look like letters."""
        rng = self.rng
        for post in rng.choices(posts, k=count):
            text = self._around(post.text, rng.choice(list(DIGIT.finditer(post.text))))
            text = DIGIT.sub(lambda _: rng.choice("0011334455578"), text)
            if is_moved := rng.random() < 0.3:
                text = self.oddities.among(sentence("en", rng), [*filter(DIGIT.search, text.split())])
            yield TrainingPost(text, text, language="en" if is_moved else post.language)

    def excerpt(self, text: str, share: float) -> str:
        """At times only a few words of it, since many posts are that short."""
        parts = text.split(" ")[:40]
        if self.rng.random() < share:
            start = self.rng.randrange(len(parts))
            parts = parts[start : start + self.rng.randint(1, 7)]
        return self._as_post(parts)

    def sparse(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        for post in self.rng.choices(posts, k=count):
            attacker, clean = self._attackers[post.language], self.excerpt(post.text, 0.5)
            # The corpora of names and tags are posts of one word too.
            if self.rng.random() < 0.07:
                clean = attacker.term()
            # One disguised word does not make the names and codes around it disguises too.
            elif self.rng.random() < 0.12:
                clean = self.oddities.among(clean)
            elif self.rng.random() < 0.08:
                clean = self.oddities.among(clean, [self.oddities.token("N") for _ in range(3)])
            if self.rng.random() < 0.7:
                clean = attacker.with_term(clean)
                # Abuse seldom has just the one term.
                if len(clean) > 12 and self.rng.random() < 0.4:
                    clean = attacker.with_term(clean, even_if_present=True)
            # Where a term makes no sense, a reader sees none in a slip. Only English has enough `in_place`.
            # A few words make little sense or nonsense.
            with_slips = post.language != "en" or self.rng.random() < (0.4 if len(clean) < 30 else 0.08)
            typed, times = attacker.sparse(clean, with_slips), 1
            if len(clean) < 30 and self.rng.random() < 0.1:
                times = self.rng.randint(2, 5)
            yield from self._attacked(post.language, " ".join([typed] * times), " ".join([clean] * times))

    def with_terms(self, posts: Sequence[Post]) -> list[Post]:
        return [post for post in posts if self._attackers[post.language].terms_in(post.text)]

    def in_place(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """Terms in disguise, where people wrote one in posts `with_terms`."""
        for post in self.rng.choices(posts, k=count):
            attacker = self._attackers[post.language]
            clean = self._around(post.text, self.rng.choice(attacker.terms_in(post.text)))
            clean = attacker.with_other_term(clean) if self.rng.random() < 0.6 else clean
            yield from self._attacked(post.language, attacker.sparse(clean), clean)

    def with_strangers(self, posts: Sequence[Post]) -> list[Post]:
        """Only English has enough attacks `in_place` to set against its namesakes."""
        return [
            post for post in posts if post.language == "en" and self._attackers["en"].strangers_in(post.text)
        ]

    def namesakes(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """Real names and foreign words near a term, where people wrote a word that no dictionary has."""
        for post in self.rng.choices(posts, k=count if self._namesakes else 0):
            attacker = self._attackers[post.language]
            word = self.rng.choice(attacker.strangers_in(post.text))
            namesake = self.rng.choice(self._namesakes).lower()
            namesake += namesake[-1] * self.rng.choice([0] * 8 + [1, 2])
            if self.rng.random() < 0.15:
                text = self.oddities.addressed(self.excerpt(post.text, 0.3), namesake)
            else:
                text = self._around(replaced(post.text, word, namesake), word)
            yield TrainingPost(text, text, language=post.language)

    def _around(self, text: str, word: "regex.Match[str]") -> str:
        """The part of the text that has the word: at times only a few words, as in `excerpt`."""
        reach = 5 if self.rng.random() < 0.35 else 25
        place, parts = text.count(" ", 0, word.start()), text.split(" ")
        before, after = (self.rng.randint(0 if reach < 25 else 12, reach) for _ in range(2))
        return self._as_post(parts[max(0, place - before) : place + after + 1])

    def _as_post(self, parts: list[str]) -> str:
        """Cut from the middle of a post, a few words would hardly ever start with a capital."""
        text = " ".join(parts)
        return text[:1].upper() + text[1:] if self.rng.random() < 0.3 else text

    def dense(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        for post in self.rng.choices(posts, k=count):
            attacker, clean = self._attackers[post.language], self.excerpt(post.text, 0.25)
            if self.rng.random() < 0.3:
                clean = attacker.with_term(clean)
            for example in self._attacked(post.language, attacker.dense(clean), clean):
                yield example._replace(is_dense=True)

    def _attacked(self, language: str, typed: str, clean: str) -> Iterator[TrainingPost]:
        """At times with what an evader puts before and after it, in the hope of switching the repair off."""
        if typed != clean:
            rng, before, after = self.rng, "", ""
            if rng.random() < SHOUTED_SHARE:
                typed, clean = typed.upper(), clean.upper()
            if rng.random() < PADDED_SHARE:
                head, tail = (
                    " ".join([self.excerpt(rng.choice(self._others), 0.3)] * rng.choice([1, 1, 3]))
                    for _ in range(2)
                )
                before, after = rng.choice([("", f" {tail}"), (f"{head} ", ""), (f"{head} ", f" {tail}")])
            yield TrainingPost(
                before + typed + after, before + clean + after, 1, language, is_mixed=bool(before or after)
            )

    def _drawled(self, text: str, attacker: Attacker) -> str:
        def drawl(word: "regex.Match[str]") -> str:
            is_chosen = self.rng.random() < 0.2 and attacker.is_innocent(word[0])
            return word[0] + word[0][-1] * self.rng.randint(2, 5) * is_chosen

        return WORD.sub(drawl, text)

    def _odd_tokens(self, attacker: Attacker) -> list[str]:
        tokens = self.rng.choice(self._others).split()
        return [token for token in tokens if not token.rstrip(".,").isalpha() or attacker.strangers_in(token)]

    def odd(self, posts: Sequence[Post], count: int) -> Iterator[TrainingPost]:
        """Honest posts of the kinds that are most easily taken for attacks."""
        rng, oddities = self.rng, self.oddities
        for post in rng.choices(posts, k=count):
            attacker, text, kind = self._attackers[post.language], self.excerpt(post.text, 0.6), rng.random()
            if rng.random() < 0.15:
                text = attacker.with_term(text)
            if kind < 0.2:
                # A domain's own tokens, and a language's own words, turn up in everyday talk too.
                text = oddities.among(text, self._odd_tokens(attacker))
            elif kind < 0.45 and post.language != "en":
                text = oddities.among(
                    text, [oddities.inflected(post.language, attacker.term()) for _ in range(3)]
                )
            elif kind < 0.25:
                text = oddities.listing()
            elif kind < 0.7:
                text = oddities.among(text)
            elif kind < 0.75 and post.language != "en":
                text = self._drawled(text, attacker)
            elif kind < 0.9 or not (
                found := [word for word in WORD.finditer(text) if attacker.is_innocent(word[0])]
            ):
                text = oddities.retyped(text)
            else:
                word = rng.choice(found)
                text = text[: word.start()] + attacker.disguise(word[0], SLIPS) + text[word.end() :]
            yield TrainingPost(text, text, language=post.language)
