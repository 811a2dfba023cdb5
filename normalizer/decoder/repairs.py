"""Groups the changed words of a path into repairs, and prices the tokens that they replace as honest text."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.readings import select_candidates
from normalizer.decoder.search import Path
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import cost_of, has_trait
from normalizer.tensors.hashing import look_up
from normalizer.tensors.ranges import at, between, find, following, previous, totals_before
from normalizer.text import chars


class Repairs:
    """The changed words that share a token are one repair, which is made whole or not at all."""

    def __init__(self, spans: Spans, path: Path, rows: Tensor) -> None:
        # By changed word: its row in the path, itself, and its repair.
        self.rows = rows
        self.words = select_candidates(path.chosen, rows)
        firsts, lasts = (
            at(spans.token_indexes, self.words.starts),
            at(spans.token_indexes, self.words.ends - 1),
        )
        opens = firsts > previous(lasts, -1)
        self.owners = opens.cumsum(0) - 1
        # By repair: its range of changed words, of tokens and of characters.
        self.first_words, self.end_words = find(opens), find(following(opens, 1)) + 1
        self.first_tokens, self.end_tokens = at(firsts, self.first_words), at(lasts, self.end_words - 1) + 1
        self.starts, self.ends = (
            at(self.words.starts, self.first_words),
            at(self.words.ends, self.end_words - 1),
        )
        self.passages = at(spans.passages, self.starts)

    def count(self) -> int:
        return self.starts.size(0)


def sums_between(values: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """`between`, for each column of a matrix."""
    return between(torch.cat([values.new_zeros([1, values.size(1)]), values]).cumsum(0), starts, ends)


class HonestTokens(nn.Module):
    """What can be said for each token as it stands. The first three columns are read by name."""

    # The cost of what is in no such list.
    ABSENT: Final[int] = 255

    def __init__(self, odd_token: int) -> None:
        super().__init__()
        self.odd_token = odd_token

    def forward(self, spans: Spans) -> Tensor:
        """Columns: least cost; is an unknown word; is notation; then the costs that it is the least of."""
        text, tokens, lexicon = spans.text, spans.tokens, spans.lexicon
        modelled = between(spans.honest_totals, tokens.starts, tokens.ends + 1) + self.odd_token
        is_established = has_trait(lexicon, spans.core_words, words.ESTABLISHED)
        borrowed = at(lexicon.common.least_costs, look_up(lexicon.common.table, spans.core_hashes)).long()
        listed = cost_of(lexicon, spans.core_words) * (spans.core_words != words.UNKNOWN)
        known = torch.stack([listed, spans.habit_costs, borrowed], 1)
        is_absent = known == 0
        # Marks around a core cost what they do around any other.
        ragged = between(spans.honest_totals, tokens.starts, tokens.core_starts)
        ragged += between(
            spans.honest_totals, tokens.core_ends + 1, torch.maximum(tokens.ends, tokens.core_ends) + 1
        )
        first, second, third = known.masked_fill(is_absent, 1 << 20).unbind(1)
        least = torch.minimum(modelled, first.minimum(second).minimum(third) + ragged)

        others = between(
            totals_before(~text.has(chars.LETTER | chars.APOSTROPHE)), tokens.core_starts, tokens.core_ends
        )
        is_notation = ~is_established & ((others > 0) | (tokens.core_ends == tokens.core_starts))
        is_name = has_trait(lexicon, spans.core_words, words.NAME)
        columns = torch.stack(
            [least, ~is_established & ~is_notation, is_notation, modelled, is_established, is_name], 1
        )
        return torch.cat([columns, known.masked_fill_(is_absent, self.ABSENT)], 1)
