"""Fits the stage for Chinese and Korean, as the last step of `make fit`: its word pairs and judge."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch

from normalizer.build.parts import SYLLABLE_JUDGE
from normalizer.build.tables.hash_tables import codes_of
from normalizer.build.tables.parameters import Arrays, layers_of
from normalizer.build.tables.syllables.building import tables_with_counts
from normalizer.build.tables.syllables.characters import Sounds, folding, tokens_of
from normalizer.build.tables.syllables.languages import LATIN, NUMBER, STOP, syllable_language
from normalizer.build.tables.syllables.statistics import PairFile, listed_shares, write_arrays, write_pairs
from normalizer.build.tables.syllables.words import own_words
from normalizer.data.language_files import syllabic_codes
from normalizer.lists.reading import DEFAULT_CATEGORY, Lists
from normalizer.model.decoder.judge import Network
from normalizer.model.schema.syllable_tables import SyllableTables
from normalizer.model.schema.tables import Judgement
from normalizer.model.syllables import constants
from normalizer.model.syllables.features import SyllableRepairs
from normalizer.model.syllables.stage import Syllables
from normalizer.model.syllables.text import Text
from normalizer.model.syllables.vocabulary import SyllableVocabulary
from normalizer.training.corpora import Corpus
from normalizer.training.judging import Trainee, TrainingSet, joined, untrained
from normalizer.training.syllables import disguises
from normalizer.training.syllables.disguises import Pieces, SyllableDisguiser, is_word

SEED = 0
# Each fold is read with the counts of the folds so many after it. Few counts stand for a new domain.
FOLDS = ((1, 2, 3), (1, 2, 3), (1, 2, 3), (1,))
# What each kind of post weighs beside an honest one. Confidences hold at these shares. One ordinary word in
# disguise weighs little, since an honest slip or pun looks the same.
WEIGHTS = {"odd": 0.5, "unlisted": 0.6, "term": 0.2, "word": 0.02, "many": 0.07}
UNLISTED_SHARE, MIXED_SHARE, STRADDLING_SHARE, NAMESAKE_SHARE = 0.15, 0.5, 0.15, 0.3
# Koreans bend a syllable or two for fun, so there such a post weighs less still.
PLAYFUL_WEIGHT = 0.25
OWN_TERMS = 150
SHAPE = (160, 48, 0)
EPOCHS, RATE, WEIGHT_DECAY = 14, 4e-3, 0.3
CALL_SIZE = 2000

# A word or a pair is kept only if so many posts hold it, so that no post can be put together from the counts.
LEAST_POSTS = 2
UNLISTED_WORD_SHARE = 1e-8


class SyllableExample(NamedTuple):
    meant: str
    pieces: Pieces
    weight: float


def words_in(text: str, code: str) -> list[str]:
    """The likeliest split into listed words and single tokens, between two stops."""
    shares = listed_shares(code)
    groups = groupby(tokens_of(text))
    tokens = "".join(token if token in (LATIN, NUMBER) else "".join(run) for token, run in groups)
    best = [(0.0, 0)]
    for end in range(1, len(tokens) + 1):
        paths = (
            (best[start][0] + math.log(shares.get(tokens[start:end], UNLISTED_WORD_SHARE)), start)
            for start in range(max(0, end - constants.LONGEST_ORDINARY), end)
            if start == end - 1 or tokens[start:end] in shares
        )
        best.append(max(paths))
    words, end = [STOP], len(tokens)
    while end:
        words.append(tokens[best[end][1] : end])
        end = best[end][1]
    return [STOP, *reversed(words)]


def counts_of(posts: Iterable[list[str]]) -> PairFile:
    """Which words follow which. A post counts a pair once, so that a flood of one pair teaches nothing."""
    pairs, holders = Counter[tuple[str, str]](), Counter[str]()
    for words in posts:
        pairs.update(set(pairwise(words)))
        holders.update(set(words))
    texts = sorted(word for word, count in holders.items() if count >= LEAST_POSTS)
    numbers = {word: number for number, word in enumerate(texts)}
    totals, rows = Counter[str](), []
    for (first, second), count in pairs.items():
        totals[first] += count
        if count >= LEAST_POSTS:
            rows.append((numbers[first], numbers[second], count))
    by_word = np.array([totals[word] for word in texts], np.int64), np.zeros(0, np.int64)
    return PairFile(texts, *by_word, *np.array(sorted(rows), np.int64).reshape(-1, 3).T)


def split(text: str, code: str) -> list[str]:
    """The post's own characters, cut into its words."""
    words, place = [], 0
    for word in words_in(text, code)[1:-1]:
        end = place + len(word)
        while word in "a0" and end < len(text) and text[end].isascii() and text[end].isalnum():
            end += 1
        words.append(text[place:end])
        place = end
    return [word for word in [*words, text[place:]] if word]


def honest(text: str, weight: float = WEIGHTS["odd"]) -> SyllableExample:
    return SyllableExample(text, list(text), weight)


def examples_of(
    posts: Sequence[list[str]], code: str, disguiser: SyllableDisguiser, terms: set[str]
) -> Iterator[SyllableExample]:
    rng, listed = disguiser.rng, sorted(terms)
    for words in posts:
        yield honest("".join(words), 1)
        yield honest(disguises.with_oddities(words, code, rng))
        if rng.random() < STRADDLING_SHARE:
            yield honest(disguises.straddling(words, rng.choice(listed), code, rng))
        if disguiser.script == "Hangul" and rng.random() < NAMESAKE_SHARE:
            place = rng.randrange(len(words))
            yield honest("".join([*words[:place], disguiser.namesake(rng.choice(listed)), *words[place:]]))
        if rng.random() < MIXED_SHARE:
            yield honest(disguises.code_mixed(words, rng))
        if disguiser.script and rng.random() < UNLISTED_SHARE:
            yield honest(disguises.unlisted(code, rng), WEIGHTS["unlisted"])
        for kind in ("term", rng.choice(["word", "many"])) if disguiser.script else ("term",):
            # Abuse is often short.
            first = rng.randrange(len(words))
            part = words[first : first + rng.choice([1, 3, 6, 10])] if rng.random() < 0.3 else list(words)
            places = [
                at for at, word in enumerate(part) if (word in terms if kind == "term" else is_word(word))
            ]
            if not places or (kind == "term" and rng.random() < 0.5):
                places = [rng.randrange(len(part))]
                part[places[0]] = rng.choice(listed)
            chosen = rng.choices(places, [len(part[place]) ** 2 for place in places], k=rng.choice([1, 1, 2]))
            share = rng.choice([0.1, 0.25, 0.5, 0.95]) if kind == "many" else 0
            is_playful = disguiser.script == "Hangul" and kind != "term" and share < 0.5
            weight = WEIGHTS[kind] * (PLAYFUL_WEIGHT if is_playful else 1)
            yield SyllableExample("".join(part), disguiser.post(part, terms, chosen, share), weight)


def training_set_of(
    tables: SyllableTables, own_terms: Sequence[str], examples: Sequence[SyllableExample]
) -> tuple[list[str], TrainingSet]:
    stage = Syllables(tables, Judgement("", layers_of(untrained())))
    lists = Lists(dict.fromkeys(own_terms, DEFAULT_CATEGORY))
    vocabulary = SyllableVocabulary(tables.words, own_words(tables, "[]", lists))
    parts = []
    for first in range(0, len(examples), CALL_SIZE):
        call = examples[first : first + CALL_SIZE]
        # A line break stands for each boundary.
        pieces = ["\n", *(piece for example in call for piece in (*example.pieces, "\n"))]
        meant = "\n".join(["", *(example.meant for example in call), ""]).translate(folding())
        sizes = [len("".join(example.pieces)) + 1 for example in call]
        text = Text(tables.characters, codes_of(pieces)[0], torch.tensor([0, *accumulate(sizes)]))
        proposed, estimates = stage.proposals(text, vocabulary, 0)
        repairs = SyllableRepairs(text, vocabulary, *stage.paths(text, vocabulary, tables.pairs, proposed))
        columns = stage.features(text, repairs, proposed, estimates)

        # A repair is right if it gives the characters whose pieces it covers, and they were disguised.
        owners = [place for place, piece in enumerate(pieces) for _ in piece]
        typed, read = "".join(pieces), [""] * repairs.count()
        for repair, unit in zip(repairs.read_owners.tolist(), repairs.read_units.tolist(), strict=True):
            read[repair] += chr(unit)
        is_right = [
            _solid(reading) == _solid(meant[owners[start] : owners[end - 1] + 1])
            and typed[start:end].translate(folding()) != meant[owners[start] : owners[end - 1] + 1]
            for start, end, reading in zip(repairs.starts.tolist(), repairs.ends.tolist(), read, strict=True)
        ]
        weights = torch.tensor([example.weight for example in call])[text.posts[repairs.starts]]
        features = columns.matrix(Network.LARGEST_FEATURE).short()
        alone = torch.ones_like(weights, dtype=torch.bool)
        parts.append(TrainingSet(features, alone, torch.tensor(is_right).float(), weights.float()))
    return columns.joined_names().split(), joined(parts)


def _solid(text: str) -> str:
    return "".join(each for each in text if each.isalpha() and not each.isascii())


def fit(posts: Mapping[str, list[str]], codes: Sequence[str]) -> tuple[dict[str, PairFile], Arrays]:
    """`posts` are by language."""
    rng, sounds, bare = Random(SEED), Sounds(codes), tables_with_counts(Sounds([]), {})
    folds = {code: [list[str]() for _ in FOLDS] for code in posts}
    for code, texts in posts.items():
        for text in texts:
            folds[code][zlib.crc32(text.encode()) % len(FOLDS)].append(text)
    tokens = {code: [[words_in(text, code) for text in fold] for fold in folds[code]] for code in codes}
    disguisers = {code: SyllableDisguiser(code if code in codes else "", rng) for code in posts}
    parts = []
    for fold, steps in enumerate(FOLDS):
        counted = [(fold + step) % len(FOLDS) for step in steps]
        counts = {code: counts_of(post for each in counted for post in tokens[code][each]) for code in codes}
        # Any word may be an operator's term, in a model with these languages or with none.
        own = {
            code: rng.sample([word for word in listed_shares(code) if len(word) > 1][300:20_000], OWN_TERMS)
            for code in posts
        }
        own_terms = [term for terms in own.values() for term in terms]
        cut = {code: [split(text, code) for text in folds[code][fold]] for code in posts}
        examples, fewer, plain = list[SyllableExample](), list[SyllableExample](), SyllableDisguiser("", rng)
        for code in posts:
            listed = syllable_language(code).categories if code in codes else {}
            examples += examples_of(cut[code], code, disguisers[code], {*own[code], *listed})
        for code in posts:
            fewer += examples_of(cut[code][::4], code, plain, set(own[code]))
        names, training_set = training_set_of(tables_with_counts(sounds, counts), own_terms, examples)
        parts += [training_set, training_set_of(bare, own_terms, fewer)[1]]
    training_set = joined(parts)
    torch.manual_seed(SEED)
    trainee = Trainee.for_training_set(training_set, SHAPE)
    trainee.learn(training_set, EPOCHS, RATE, WEIGHT_DECAY)
    counts = {code: counts_of(post for fold in tokens[code] for post in fold) for code in codes}
    return counts, trainee.arrays() | {"features": np.array(names)}


def write_fit(corpora: Mapping[str, Corpus], folder: Path) -> bool:
    """False if the corpora lack a language of the stage, or a neighbour of one."""
    codes = syllabic_codes()
    wanted = [each for code in codes for each in (code, *syllable_language(code).neighbours.split())]
    every = [post for corpus in corpora.values() for post in corpus.posts if post.text.strip()]
    posts = {code: [post.text for post in every if post.domain == code] for code in wanted}
    if not all(posts.values()):
        return False
    counts, judge = fit(posts, codes)
    folder.mkdir(exist_ok=True)
    for code, pairs in counts.items():
        write_pairs(pairs, folder / f"{code}.counts.npz")
    write_arrays(judge, folder / SYLLABLE_JUDGE)
    return True
