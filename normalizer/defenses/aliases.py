"""An operator's coded words: with the alias `unalive = kill`, `unalive` and `un4live` read `kill`.

Left alone: links, mentions and hashtags.
"""

import re

import torch

from normalizer.defenses.base import FinalDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.changes import History
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.phrases import Phrases, replacements
from normalizer.model.tensors import at, between, expand, filled, find, near, previous, runs, totals_before
from normalizer.tables.characters import folding
from normalizer.tables.hash_tables import phrases_of
from normalizer.tables.materials import Materials
from normalizer.triage.addresses import is_in_address


class Aliases(FinalDefense):
    phrases: Phrases

    def __init__(self, materials: Materials) -> None:
        super().__init__("aliases", reads_every_post=bool(materials.aliases))
        aliases = {alias.translate(folding()): meaning for alias, meaning in materials.aliases.items()}
        self.phrases = phrases_of(aliases)
        self.most_words = max((len(re.split("[ '-]", alias)) for alias in aliases), default=0)
        self.capitals = torch.tensor(
            [ord(letter.upper()[0]) for letter in "".join(aliases.values())], dtype=torch.int32
        )

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        if self.most_words == 0:
            return
        starts, word_ends = runs(batch.has(chars.SOLID))
        hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        numbers, ends = torch.zeros_like(starts), word_ends
        # The longest alias that starts at a word wins, and then the first of those that overlap.
        for extra in range(min(self.most_words, starts.size(0))):
            further = near(word_ends, torch.arange(starts.size(0)) + extra)
            found = look_up(self.phrases.table, hashes.of(starts, further))
            numbers, ends = torch.where(found > 0, found, numbers), torch.where(found > 0, further, ends)
        rows = find(numbers)
        rows = at(rows, find(at(starts, rows) >= previous(at(ends, rows).cummax(0)[0])))
        rows = at(rows, find(~is_in_address(batch, at(starts, rows), lexicon)))
        starts, ends, numbers = at(starts, rows), at(ends, rows), at(numbers, rows)

        codes, owners, lengths = replacements(self.phrases, numbers)
        is_shouted = between(totals_before(batch.has(chars.UPPER)), starts, ends) > 1
        is_shouted &= between(totals_before(batch.has(chars.LOWER)), starts, ends) == 0
        is_capital = at(is_shouted, owners) | at(batch.has_at(starts, chars.UPPER), owners) & (
            owners != previous(owners, -1)
        )
        capitals = at(self.capitals, expand(at(self.phrases.starts, numbers), lengths))
        batch.replace(
            starts, ends, torch.where(is_capital, capitals, codes), lengths, filled(starts, self.bit)
        )
