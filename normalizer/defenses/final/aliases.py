"""An operator's coded words: with the alias `unalive = kill`, `unalive` and `un4live` read `kill`.

Left alone: links, mentions and hashtags.
"""

import torch

from normalizer.defenses.base import FinalDefense
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.phrases import replacements
from normalizer.tensors.ranges import at, between, expand, filled, find, near, previous, runs, totals_before
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.changes import History
from normalizer.triage.addresses import is_in_address


class Aliases(FinalDefense):
    def __init__(self, tables: Tables) -> None:
        super().__init__("aliases")
        self.reads_aliases = True

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        meanings, capitals, most_words = lexicon.aliases
        if most_words == 0:
            return
        starts, word_ends = runs(batch.has(chars.SOLID))
        hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        numbers, ends = torch.zeros_like(starts), word_ends
        # The longest alias that starts at a word wins, and then the first of those that overlap.
        for extra in range(min(most_words, starts.size(0))):
            further = near(word_ends, torch.arange(starts.size(0)) + extra)
            found = look_up(meanings.table, hashes.of(starts, further))
            numbers, ends = torch.where(found > 0, found, numbers), torch.where(found > 0, further, ends)
        rows = find(numbers)
        rows = at(rows, find(at(starts, rows) >= previous(at(ends, rows).cummax(0)[0])))
        rows = at(rows, find(~is_in_address(batch, at(starts, rows), lexicon)))
        starts, ends, numbers = at(starts, rows), at(ends, rows), at(numbers, rows)

        codes, owners, lengths = replacements(meanings, numbers)
        is_shouted = between(totals_before(batch.has(chars.UPPER)), starts, ends) > 1
        is_shouted &= between(totals_before(batch.has(chars.LOWER)), starts, ends) == 0
        is_capital = at(is_shouted, owners) | at(batch.has_at(starts, chars.UPPER), owners) & (
            owners != previous(owners, -1)
        )
        capitals = at(capitals, expand(at(meanings.starts, numbers), lengths))
        batch.replace(
            starts, ends, torch.where(is_capital, capitals, codes), lengths, filled(starts, self.bit)
        )
