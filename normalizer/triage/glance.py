"""The one look that every word of every post gets."""

import torch
from torch import Tensor

from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks, address_edges
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, marked, members


class Glance:
    """All but `hashes` and `first_chunks` are by chunk."""

    def __init__(self, batch: Batch, lexicon: Lexicon) -> None:
        self.chunks = Chunks(batch, address_edges(batch))
        self.lengths = self.chunks.core_ends - self.chunks.core_starts
        self.hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        self.core_hashes = self.hashes.of(self.chunks.core_starts, self.chunks.core_ends)
        self.words = look_up(lexicon.table, self.core_hashes)
        self.costs = at(lexicon.costs, self.words)
        self.traits = at(lexicon.traits, self.words)
        # By post, and one more for the end.
        self.first_chunks = torch.searchsorted(self.chunks.starts, batch.boundaries)
        self.continues_post = ~marked(self.first_chunks, self.chunks.count() + 1)

    def chunks_of_posts_with(self, chunks: Tensor) -> tuple[Tensor, Tensor]:
        """Every chunk that shares a post with one of these sorted ones: its post, and itself."""
        posts = torch.unique_consecutive(torch.searchsorted(self.first_chunks, chunks, right=True) - 1)
        rows, chunks = members(self.first_chunks, posts)
        return at(posts, rows), chunks
