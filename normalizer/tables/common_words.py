"""What tells languages apart: their common words, and their letters in threes."""

from itertools import takewhile

import torch
from anyascii import anyascii
from torch import Tensor

from normalizer.errors import ModelError
from normalizer.languages import known_codes
from normalizer.lexicon import words
from normalizer.lexicon.honest import ngrams
from normalizer.lexicon.honest_symbols import LETTERS
from normalizer.lexicon.lexicon import CommonWords
from normalizer.lexicon.word_tables import LetterModels
from normalizer.tables.hash_tables import filter_of, hashes_of, table_of
from normalizer.tables.vocabulary import word_costs
from normalizer.tables.word_list import WordList
from normalizer.tensors.ranges import expand
from normalizer.text import chars
from normalizer.text.alphabet import Alphabet

# Languages that no model repairs, but whose letters can be taken for those of one that does.
OTHER_LANGUAGES = "bg ca cs da fa fi fil hu is lt lv mk nb ro sh sk sl sv ur vi"
# Triage keeps a language's number in six bits.
MOST_LANGUAGES = 64
RAREST_COST = 115
# An accented word tells more, and is more often mistaken for a disguise.
RAREST_ACCENTED_COST = 128
# What a word costs in a language whose list lacks it, and the most that one word can say against any.
ABSENT_COST = 150
MOST_EXTRA_COST = 45
# Short strings are words in every language, and the fragments of split words are short.
TRUST_BY_LENGTH = {1: 0, 2: 0.5, 3: 0.8}

SAMPLE_WORDS = 100_000
MOST_LETTER_COST = 40


def common_words(listed: WordList) -> tuple[CommonWords, Tensor]:
    """Also gives `Lexicon.attested`."""
    codes = [language.code for language in listed.languages]
    others = [code for code in dict.fromkeys([*known_codes(), *OTHER_LANGUAGES.split()]) if code not in codes]
    if len(codes + others) > MOST_LANGUAGES:
        raise ModelError(
            f"a model can tell {MOST_LANGUAGES} languages apart, those that it does not repair included"
        )
    lists = [
        {word: entry.cost for word, entry in each.entries.items() if entry.traits & words.ESTABLISHED}
        for each in listed.vocabularies
    ]
    lists += [
        dict(takewhile(lambda item: item[1] < ABSENT_COST, word_costs(code, "small"))) for code in others
    ]
    texts = sorted(
        {
            word
            for costs in lists
            for word, cost in costs.items()
            if cost <= (RAREST_COST if word.isascii() else RAREST_ACCENTED_COST) and not word.isdigit()
        }
    )
    rows = {word: row for row, word in enumerate(texts, 1)}
    table = torch.full([len(texts) + 1, len(lists)], ABSENT_COST, dtype=torch.int16)
    for column, costs in enumerate(lists):
        shared = list(costs.keys() & rows.keys())
        table[[rows[word] for word in shared], column] = torch.tensor(
            [costs[word] for word in shared]
        ).short()
    least = table.amin(1)
    trust = torch.tensor([0, *(TRUST_BY_LENGTH.get(len(word), 1) if word.isascii() else 1 for word in texts)])
    extra = (table - least.unsqueeze(1)).clamp(max=MOST_EXTRA_COST) * trust.unsqueeze(1)
    least[0] = 0
    return CommonWords(
        table_of(hashes_of(texts), torch.arange(1, len(texts) + 1)),
        least.to(torch.uint8),
        extra.to(torch.uint8),
    ), filter_of(torch.cat([hashes_of(list(costs)) for costs in lists[1:]]))


def letter_models(listed: WordList, alphabet: Alphabet) -> LetterModels:
    # A look-alike counts as the letter that it resembles, so that it changes no language's trigrams.
    symbols = alphabet.nearest_letters[: chars.LAST_SHAPED_CODE + 1].clone()
    for letter in listed.letters:
        for code in {ord(letter), ord(letter.upper()[0])}:
            symbols[code] = symbols[code] or listed.number(anyascii(letter).strip("'`")[:1].lower() or "b")
    symbols *= symbols != chars.APOSTROPHE_LETTER
    generator = torch.Generator().manual_seed(0)
    writable = torch.arange(words.FIRST_ORDINARY, listed.writable_count)
    letter_symbols = symbols[[0, *map(ord, listed.letters)]].long()
    trigram_costs, letter_costs = [], []
    for number in range(len(listed.languages)):
        own = writable[listed.word_languages[writable] == number]
        sample = own[
            torch.multinomial(
                (listed.costs[own].double() / -10).exp(), SAMPLE_WORDS, True, generator=generator
            )
        ]
        letters = alphabet.letters[
            listed.codes[expand(listed.starts[sample], listed.starts.diff()[sample])]
        ].long()
        letters = letters[letters != chars.APOSTROPHE_LETTER]
        counts = torch.bincount(ngrams(letter_symbols[letters], LETTERS, 3), minlength=LETTERS**3)
        trigram_costs.append(conditional_costs(counts.double().view(LETTERS, LETTERS, LETTERS)).view(-1))
        seen = torch.bincount(letters, minlength=len(letter_symbols)).double()
        shares = seen / torch.bincount(letter_symbols, seen)[letter_symbols].clamp(min=1)
        letter_costs.append((-10 * shares.log()).clamp(max=MOST_LETTER_COST).round())
    by_letter = torch.stack(letter_costs, 1)
    by_letter[0] = 0
    return LetterModels(symbols, torch.stack(trigram_costs, 1).float(), by_letter.float())


def conditional_costs(counts: Tensor) -> Tensor:
    """The cost of the last axis given the others, with Witten-Bell smoothing. 0 in a context is its start."""
    probabilities = torch.full([counts.size(-1)], 1 / counts.size(-1), dtype=torch.float64)
    for dropped in reversed(range(counts.dim())):
        seen = counts.sum(list(range(dropped))) if dropped else counts
        kinds = (seen > 0).sum(-1, keepdim=True).clamp(min=1)
        probabilities = (seen + kinds * probabilities) / (seen.sum(-1, keepdim=True) + kinds)
    return (-10 * probabilities.log()).round().clamp(max=120)
