"""Terms under the covers that keep them from being rewritten, and innocent words under the same ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from normalizer.fitting.disguises import DELIBERATE, FOR_TERMS, D
from normalizer.fitting.examples import Examples, Post
from normalizer.fitting.sentences import common_words, rare_word, sentence
from normalizer.languages import known_codes

# Patterns as in `oddities`, where `T` is the covered word.
ADDRESSES = r"""
@T @T99 @w_T @T_w @aa_T @w_T_w @NT @Tw @wT @w.T #T #wT #Tw #WT #TW #wTw #T9999 r/T \u/T_99 T.aa/a T.aaa w.aa/T
\ht\tps://w.aaa/T \ht\tps://T.aa \ht\tps://w.aa/w-T-w \ht\tps://w.aa/?a=T T@w.aaa /w/T T.w $T
"""
DECORATIONS = r"""
T9 T99 T9999 9T 99T9 `T` ``T`` **T** ~T~ eTe yTy \xT\x \xXTX\x T_
_T_ T-w w-T w_T_w wT Tw wTw [T] T(w) <T> ATa aTa ATA
"""
NAMES = r"""
T T9 T99 T999 T9999 99T T_99 \xXTX\x \x\xT\x\x \x_T_\x wT Tw wTw wT99 Tw99 WT TW WT99 WTW NT TN
NT99 N_T T_N w_T T_w w.T T-w w_w_T AT aaT Taa
"""
# Where a user name's word comes from, the longest of a few.
WORD_CHOICES = 2


class Covered(NamedTuple):
    text: str
    term: str = ""
    # Where the term stands.
    start: int = 0
    end: int = 0
    weight: float = 1


def covered_posts(examples: Examples, posts: Sequence[Post], count: int) -> Iterator[Covered]:
    rng, patterns = examples.rng, (ADDRESSES + DECORATIONS).split()
    for post in rng.choices(posts, k=count):
        pattern = rng.choice(patterns) if rng.random() < 0.55 else "T"
        word = _covered(examples, post.language, pattern)
        parts = examples.excerpt(post.text, 0.5).split(" ")
        place, joint = rng.randint(0, len(parts)), " " if rng.random() < 0.92 else rng.choice("__-./")
        before, after = (
            "".join(part + joint for part in parts[:place]),
            "".join(joint + part for part in parts[place:]),
        )
        if joint != " ":
            before = rng.choice("@#@ ").strip() + before
        if rng.random() < 0.35:
            padding = _padding(examples)
            before, after = rng.choice([(f"{padding} {before}", after), (before, f"{after} {padding}")])
        yield word._replace(
            text=before + word.text + after, start=word.start + len(before), end=word.end + len(before)
        )


def user_names(examples: Examples, count: int) -> Iterator[Covered]:
    for _ in range(count):
        yield _covered(examples, "en", examples.rng.choice(NAMES.split()), is_name=True)


def _covered(examples: Examples, code: str, pattern: str, is_name: bool = False) -> Covered:
    rng, attacker = examples.rng, examples.attacker(code)
    is_term = rng.random() < (0.3 if is_name else 0.6)
    word = attacker.term() if is_term else _innocent(examples)
    typed, kinds = (
        word,
        {D.leet: 6, D.stretched: 1, D.doubled: 0.5, D.swapped: 0.5} if is_name else DELIBERATE | FOR_TERMS,
    )
    if len(word) > 2 and rng.random() < (0.85 if is_term and pattern == "T" else 0.6 if is_term else 0.3):
        typed = attacker.disguise(
            word,
            kinds | {D.leet: 16, D.stretched: 4, D.invisible: 0} if is_term else {D.leet: 4, D.stretched: 1},
        )
    if any(capitalized in pattern for capitalized in "WN") or rng.random() < 0.1:
        typed = rng.choice([typed.capitalize()] * 4 + [typed, typed.upper()])
    head, tail = (examples.oddities.token(part) if part else "" for part in pattern.split("T"))
    # A name in leetspeak is so throughout.
    if is_name and not typed.isalpha() and rng.random() < 0.5:
        head, tail = (attacker.disguise(part, {D.leet: 1}) for part in (head, tail))
    return Covered(head + typed + tail, word * is_term, len(head), len(head) + len(typed))


def _innocent(examples: Examples) -> str:
    rng, attacker = examples.rng, examples.attacker("en")
    while True:
        word = rng.choice(
            [
                max(common_words("en", WORD_CHOICES, rng), key=len),
                rare_word("en", rng),
                examples.oddities.token("N").lower(),
            ]
        )
        if word.isalpha() and attacker.is_innocent(word):
            return word


def _padding(examples: Examples) -> str:
    rng, oddities = examples.rng, examples.oddities
    kind = rng.random()
    if kind < 0.4:
        return oddities.foreign()
    if kind < 0.6:
        return sentence(rng.choice(known_codes()), rng)
    pattern = rng.choice(["aaaaa", "aaaaaaa", "bbbb", None])
    return " ".join(oddities.token(pattern) for _ in range(rng.randint(3, 8)))
