"""The one look that every word of every post gets."""

import torch

from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks, address_edges
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, owners


class Glance:
    """All but `hashes` are by chunk."""

    def __init__(self, batch: Batch, lexicon: Lexicon) -> None:
        self.chunks = Chunks(batch, address_edges(batch))
        self.lengths = self.chunks.core_ends - self.chunks.core_starts
        self.hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        self.core_hashes = self.hashes.of(self.chunks.core_starts, self.chunks.core_ends)
        self.words = look_up(lexicon.table, self.core_hashes)
        self.costs = at(lexicon.costs, self.words)
        self.traits = at(lexicon.traits, self.words)
        self.posts = owners(torch.searchsorted(self.chunks.starts, batch.boundaries).diff())
