"""What the judge is told about a repair: how it was typed, what it reads as, and the passage around it."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import MOST_DEFENSES
from normalizer.decoder.repairs import Repairs, sums_between
from normalizer.decoder.search import Path
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import cost_of, spelling_lengths
from normalizer.tensors.ranges import at, between, has, is_one_of, near, spread, totals_before
from normalizer.text import chars

# The kinds of character that are counted. Then come plain capitals and small letters, other letters of the
# script, letters of other scripts, and anything else.
ASCII_KINDS = (
    "0123456789",
    " ",
    "\t\n\v\f\r",
    "*#",
    "@$",
    "!|",
    "+^=%&~",
    "()[]{}<>",
    ".,;:?",
    "-",
    "_/\\`",
    "'\"",
)


def sums_by(groups: Tensor, values: Tensor, count: int) -> Tensor:
    totals = torch.zeros([count, values.size(1)], dtype=torch.int64)
    return totals.scatter_add_(0, groups.unsqueeze(1).expand_as(values), values)


class Features(nn.Module):
    KINDS: Final[int] = len(ASCII_KINDS) + 5
    DEFENSE_SLOTS: Final[int] = MOST_DEFENSES
    # Beyond this, a number tells the judge no more.
    LARGEST: Final[int] = 600

    def __init__(self) -> None:
        super().__init__()
        self.ascii_kinds = torch.full([129], self.KINDS - 1)
        for kind, characters in enumerate(ASCII_KINDS):
            self.ascii_kinds[list(characters.encode())] = kind
        self.trait_bits = torch.tensor([words.SENSITIVE, words.TABOO, words.NAMELIKE, words.STANDALONE])

    def forward(
        self, spans: Spans, path: Path, repairs: Repairs, defenses: Tensor, typed: Tensor, verdicts: Tensor
    ) -> Tensor:
        """A row for each repair. `typed` sums its tokens' honest costs, and `verdicts` are more columns."""
        text = spans.text
        read, uses = self._reading(spans, path, repairs, defenses)
        kinds = self._kinds(spans)
        rows, positions = spread(repairs.starts, repairs.ends - repairs.starts)
        inside = torch.bincount(
            rows * self.KINDS + at(kinds, positions), minlength=repairs.count() * self.KINDS
        )
        inside = inside.view(-1, self.KINDS)

        # The other repairs of the passage: how many, how many of this kind, and how many terms they find.
        used = uses.clamp_max(1)
        shared = torch.cat([used, read[:, 4:5], torch.ones_like(used[:, :1]), read[:, :1]], 1)
        others = at(sums_by(repairs.passages, shared, spans.passage_count()), repairs.passages) - shared
        alike = (others[:, : self.DEFENSE_SLOTS] * used).amax(1)
        variety = others[:, : self.DEFENSE_SLOTS].clamp_max(1).sum(1)
        # One odd word said four times is not four signs of an attack.
        readings = (repairs.passages << 32) + at(repairs.words.words, repairs.first_words)
        ordered = readings.sort()[0]
        echoes = torch.searchsorted(ordered, readings, right=True) - torch.searchsorted(ordered, readings) - 1
        surroundings = at(spans.surroundings, repairs.passages)
        sizes = surroundings[:, 0] + 1
        passage_kinds = torch.bincount(
            spans.passages * self.KINDS + kinds, minlength=spans.passage_count() * self.KINDS
        )
        around = at(passage_kinds.view(-1, self.KINDS), repairs.passages) - inside
        # The first place of the text belongs to no span.
        around[:, -1] -= (repairs.passages == spans.passages[0]).long()

        core_starts, core_ends = (
            at(spans.tokens.core_starts, repairs.first_tokens),
            at(spans.tokens.core_ends, repairs.end_tokens - 1),
        )
        pieces = self._pieces(
            spans, torch.minimum(core_starts, repairs.starts), torch.maximum(core_ends, repairs.ends)
        )
        before, after = at(text.codes, repairs.starts - 1), at(text.codes, repairs.ends)
        columns = [
            repairs.ends - repairs.starts,
            repairs.end_tokens - repairs.first_tokens,
            repairs.starts - core_starts,
            core_ends - repairs.ends,
            text.has_at(repairs.starts, chars.UPPER),
            text.has_at(repairs.starts, chars.PLAIN),
            text.has_at(repairs.starts + 1, chars.PLAIN),
            text.has_at(repairs.ends - 1, chars.PLAIN),
            between(totals_before(spans.opens_hump), repairs.starts, repairs.ends),
            (before == chars.BOUNDARY_CODE) & at(spans.opens_post, at(spans.span_indexes, repairs.starts)),
            is_one_of(before, "#@"),
            ~text.has_at(repairs.starts - 1, chars.SPACE),
            is_one_of(after, ":,"),
            ~text.has_at(repairs.ends, chars.SPACE | chars.CLOSER),
            at(spans.passage_languages, repairs.passages) == 0,
            text.has_at(repairs.ends, chars.SPACE) & text.has_at(text.stepped(repairs.ends, 1), chars.UPPER),
            near(text.has_at(spans.tokens.starts, chars.UPPER), repairs.first_tokens - 1)
            & (before == ord(" ")),
            is_one_of(before, "\"'([/"),
            is_one_of(before, "%$\\&-"),
            read[:, 9] - inside[:, -5:-1].sum(1),
            read[:, 2] // read[:, 0],
            at(spans.lexicon.scripts.word_lengths, at(spans.passage_languages, repairs.passages)),
            alike,
            variety,
            echoes,
            others[:, -2] - echoes,
            100 * alike // sizes,
            100 * others[:, -2] // sizes,
            100 * surroundings[:, 2] // sizes,
            typed[:, 3] - read[:, 1],
            pieces[:, 2] - read[:, 1],
            10 * typed[:, 3] // (repairs.ends - repairs.starts + 1),
        ]
        features = [
            torch.stack(columns, 1),
            read,
            used,
            inside,
            around,
            others[:, -3:],
            surroundings,
            pieces,
            typed,
            verdicts,
        ]
        return torch.cat(features, 1).clamp_(-self.LARGEST, self.LARGEST)

    def _reading(self, spans: Spans, path: Path, repairs: Repairs, defenses: Tensor) -> tuple[Tensor, Tensor]:
        """What each repair's words are and cost; and how many of them use each defense."""
        lexicon, word_ids = spans.lexicon, repairs.words.words
        own_costs = cost_of(lexicon, word_ids)
        lengths = spelling_lengths(lexicon, word_ids)
        traits = (at(lexicon.traits, word_ids).unsqueeze(1) & self.trait_bits).clamp_max_(1)
        in_place, after = at(path.costs, repairs.rows), at(path.costs - path.chosen.costs, repairs.rows + 1)
        columns = [torch.ones_like(word_ids), repairs.words.costs, own_costs, in_place - repairs.words.costs]
        more = [
            after,
            lengths,
            word_ids < words.POSSESSIVE,
            word_ids == words.POSSESSIVE,
            repairs.words.costs - own_costs,
        ]
        uses = (defenses.unsqueeze(1) >> torch.arange(self.DEFENSE_SLOTS)) & 1
        by_word = torch.cat([torch.stack(columns, 1), traits, torch.stack(more, 1), uses], 1)
        sums = sums_between(by_word, repairs.first_words, repairs.end_words)

        least = torch.cat([at(path.margins, repairs.rows), torch.stack([lengths, -own_costs], 1)], 1)
        minimums = least.new_zeros([repairs.count(), least.size(1)])
        minimums.scatter_reduce_(
            0, repairs.owners.unsqueeze(1).expand_as(least), least, "amin", include_self=False
        )
        return torch.cat([sums[:, : -self.DEFENSE_SLOTS], minimums], 1), sums[:, -self.DEFENSE_SLOTS :]

    def _kinds(self, spans: Spans) -> Tensor:
        """By position. A boundary counts as anything else."""
        text = spans.text
        kinds = near(self.ascii_kinds, text.codes)
        kinds.masked_fill_(text.has(chars.FOREIGN), self.KINDS - 2)
        kinds.masked_fill_(text.has(chars.OWN_SCRIPT | chars.MARK), self.KINDS - 3)
        return torch.where(text.has(chars.PLAIN), self.KINDS - 4 - text.has(chars.UPPER).long(), kinds)

    def _pieces(self, spans: Spans, starts: Tensor, ends: Tensor) -> Tensor:
        """Of the runs of letters or digits in each range: their number, the familiar ones, and their cost."""
        lexicon, lengths = spans.lexicon, spans.piece_ends - spans.piece_starts
        is_familiar = has(at(lexicon.traits, spans.piece_words), words.STANDALONE) & (lengths > 1)
        columns = [
            torch.ones_like(lengths),
            is_familiar,
            cost_of(lexicon, spans.piece_words),
            lengths == 1,
            is_familiar * lengths,
            spans.is_rare_word,
        ]
        firsts, lasts = (
            torch.searchsorted(spans.piece_starts, starts),
            torch.searchsorted(spans.piece_starts, ends),
        )
        return sums_between(torch.stack(columns, 1), firsts, lasts)
