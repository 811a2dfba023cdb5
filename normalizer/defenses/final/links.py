"""Links that are broken on purpose: `example dot com`, `example[.]com` and `hxxp://`. Off by default.

Left alone: `dot` where no domain's ending follows, and after an everyday word (`the dot com boom`).
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import FinalDefense
from normalizer.lexicon.lexicon import Lexicon, cost_of, first_language_words
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.phrases import Phrases, replacements
from normalizer.tensors.ranges import at, filled, find, following, near, previous, runs
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.changes import History


class Links(FinalDefense):
    EVERYDAY_COST: Final[int] = 70
    MOST_LABELS: Final[int] = 4

    joints: Phrases
    schemes: Phrases

    def __init__(self, tables: Tables) -> None:
        super().__init__("links", reads_every_post=True)
        self.joints, self.schemes = tables.characters.link_joints, tables.characters.link_schemes
        self.joint_lengths = tables.characters.link_joint_lengths
        self.spoken_count = tables.characters.spoken_joint_count
        self.endings = tables.characters.link_endings

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        self._mend_joints(batch, lexicon)
        starts, ends = runs(batch.has(chars.SOLID))
        numbers = look_up(
            self.schemes.table, TextHashes(at(batch.alphabet.folded, batch.codes)).of(starts, ends)
        )
        rows = find(numbers * (at(batch.codes, ends) == ord(":")))
        self._replace(batch, self.schemes, at(starts, rows), at(ends, rows), at(numbers, rows))

    def _mend_joints(self, batch: Batch, lexicon: Lexicon) -> None:
        word_starts, starts = runs(batch.has(chars.SOLID))
        hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        numbers, ends = torch.zeros_like(starts), starts
        for length in self.joint_lengths:
            further = (starts + length).clamp_max_(batch.size() - 1)
            found = look_up(self.joints.table, hashes.of(starts, further))
            numbers, ends = torch.where(found > 0, found, numbers), torch.where(found > 0, further, ends)
        rows = find(numbers * (batch.has_at(ends, chars.SOLID) | (at(batch.codes, ends) == ord("/"))))
        rows = at(rows, find(at(starts, rows) >= previous(at(ends, rows).cummax(0)[0])))
        if rows.size(0) == 0:
            return
        words_hashes, next_words = (
            hashes.of(word_starts, starts),
            torch.searchsorted(word_starts, at(ends, rows)),
        )
        is_name = cost_of(lexicon, first_language_words(lexicon, at(words_hashes, rows))) > self.EVERYDAY_COST
        is_joint = look_up(self.endings, near(words_hashes, next_words)) > 0
        for _ in range(self.MOST_LABELS):
            is_joint |= following(is_joint & is_name) & (following(rows, -1) == next_words)
        rows = at(rows, find(is_joint & is_name | (at(numbers, rows) > self.spoken_count)))
        self._replace(batch, self.joints, at(starts, rows), at(ends, rows), at(numbers, rows))

    def _replace(self, batch: Batch, phrases: Phrases, starts: Tensor, ends: Tensor, numbers: Tensor) -> None:
        codes, _rows, lengths = replacements(phrases, numbers)
        batch.replace(starts, ends, codes, lengths, filled(starts, self.bit))
