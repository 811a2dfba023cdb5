"""The whole normalizer as one module. A post goes through `_normalize` from top to bottom."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import DEFAULT_MAX_LENGTH, DEFENSES, PROFILES, mask_of
from normalizer.decoder.decoder import Decoder
from normalizer.decoder.evidence import uses_of
from normalizer.defenses.direction import Direction
from normalizer.defenses.emoji_words import EmojiWords
from normalizer.defenses.fonts import Fonts
from normalizer.defenses.homoglyphs import Twins
from normalizer.defenses.invisible import Invisible
from normalizer.defenses.markup import Markup
from normalizer.defenses.mixed_case import MixedCase
from normalizer.defenses.stacked_marks import StackedMarks
from normalizer.defenses.tag_characters import TagCharacters
from normalizer.defenses.upside_down import UpsideDown
from normalizer.model import chars
from normalizer.model.alphabet import Alphabet
from normalizer.model.batch import Batch, batch_of
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, expand, find, has, marked, owners, sum_by, totals_before
from normalizer.paper.censorship import MaskedTerms
from normalizer.paper.homoglyphs import MappedLookAlikes
from normalizer.paper.separators import InsertedCharacters
from normalizer.tables.characters import alphabet_of
from normalizer.tables.lexicon import lexicon_of
from normalizer.tables.vocabulary import Vocabulary
from normalizer.triage.triage import Triage


class TextNormalizer(nn.Module):
    """`enabled`, `is_paper` and `max_length` may be set after loading."""

    CHARACTER_TRICKS: Final[int] = (
        chars.INVISIBLE | chars.FONT | chars.MARK | chars.TURNED | chars.TWIN | chars.MARKUP
    )

    alphabet: Alphabet
    lexicon: Lexicon

    def __init__(self, vocabulary: Vocabulary, extra_readings: list[tuple[str, str]], profile: str) -> None:
        super().__init__()
        self.enabled = mask_of(PROFILES[profile])
        self.is_paper = profile == "paper"
        self.max_length = DEFAULT_MAX_LENGTH
        self.defense_count = len(DEFENSES)
        self.unreliable_case = mask_of(["fonts", "homoglyphs"])

        self.alphabet = alphabet_of(vocabulary.letters, extra_readings)
        self.lexicon = lexicon_of(vocabulary)
        self.character_defenses = nn.ModuleList(
            [Markup(), Direction(), TagCharacters(), Invisible(), Fonts(), StackedMarks()]
        )
        self.upside_down = UpsideDown()
        self.twins = Twins()
        self.triage = Triage()
        self.decoder = Decoder(vocabulary, extra_readings)
        self.mixed_case = MixedCase()
        self.emoji_words = EmojiWords()
        self.mapped_look_alikes = MappedLookAlikes()
        self.paper_defenses = nn.ModuleList([InsertedCharacters(), MaskedTerms()])

    def forward(self, code_points: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Posts in, posts out, and for each the mask of the defenses that fired and whether it was too long."""
        posts, new_codes, new_lengths, defenses, is_too_long, _origins, _edits = self.changes(
            code_points, lengths
        )
        starts = totals_before(lengths)[:-1].scatter(
            0, posts, totals_before(new_lengths)[:-1] + code_points.size(0)
        )
        lengths = lengths.scatter(0, posts, new_lengths)
        code_points = at(torch.cat([code_points, new_codes]), expand(starts, lengths))
        all_defenses = torch.zeros_like(lengths).scatter_(0, posts, defenses)
        return code_points, lengths, all_defenses, marked(at(posts, find(is_too_long)), lengths.size(0))

    @torch.jit.export
    def changes(
        self, code_points: Tensor, lengths: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Only the posts that changed or were too long.

        Returns their indexes, code points, lengths, defense masks and whether each was too long; then each
        output character's offset in its original post, and rows of (post, start, end, defenses) for the edits.
        """
        original = batch_of(self.alphabet, code_points, lengths)
        first_boundaries = original.boundaries
        has_tricks = original.count_by_post(original.find(self.CHARACTER_TRICKS)) > 0
        tricky, plain = find(has_tricks), find(~has_tricks)
        order = torch.cat([tricky, plain])
        batch = Batch(self.alphabet, original.codes, original.origins, original.log)
        if tricky.size(0) > 0:
            batch = original.select(tricky)
            self._read_characters(batch)
            batch = batch.joined_with(original.select(plain))
        is_too_long = batch.lengths() > self.max_length
        self._read_words(batch, original, order)

        log = torch.cat(batch.log)
        edit_posts = original.posts_at(log[:, 0].contiguous())
        rows, used = uses_of(log[:, 2].contiguous(), self.defense_count)
        fired = marked(at(edit_posts, rows) * self.defense_count + used, lengths.size(0) * self.defense_count)
        slots = find(fired)
        defenses = at(
            sum_by(slots // self.defense_count, 2 ** (slots % self.defense_count), lengths.size(0)), order
        )

        changed = find((defenses > 0) | is_too_long)
        posts, new_lengths = at(order, changed), at(batch.lengths(), changed)
        positions = expand(at(batch.boundaries, changed) + 1, new_lengths)
        origins = at(batch.origins, positions) - at(at(first_boundaries, posts) + 1, owners(new_lengths))
        offsets = at(first_boundaries, edit_posts) + 1
        edits = torch.stack([edit_posts, log[:, 0] - offsets, log[:, 1] - offsets, log[:, 2]], 1)
        return (
            posts,
            at(batch.codes, positions),
            new_lengths,
            at(defenses, changed),
            at(is_too_long, changed),
            origins,
            edits,
        )

    def _read_characters(self, batch: Batch) -> None:
        for defense in self.character_defenses:
            if self.enabled & defense.bit != 0:
                defense(batch)
        if self.enabled & self.upside_down.bit != 0:
            self.upside_down(batch, self.lexicon)
        if self.enabled & self.twins.bit != 0:
            self.twins(batch)

    def _read_words(self, batch: Batch, original: Batch, order: Tensor) -> None:
        if self.is_paper:
            if self.enabled & self.mapped_look_alikes.bit != 0:
                self.mapped_look_alikes(batch)
            for defense in self.paper_defenses:
                if self.enabled & defense.bit != 0:
                    defense(batch, self.lexicon, self.max_length)
        else:
            spans = self.triage(batch, self.lexicon, at(self._fired(original, -1), order), self.max_length)
            if spans is not None:
                self.decoder(batch, spans, self.enabled)
        if self.enabled & self.mixed_case.bit != 0:
            self.mixed_case(batch, self.lexicon, at(self._fired(original, self.unreliable_case), order))
        if self.enabled & self.emoji_words.bit != 0:
            self.emoji_words(batch)

    def _fired(self, original: Batch, defenses: int) -> Tensor:
        """By original post: whether any of the defenses has changed it so far."""
        log = torch.cat(original.log)
        return original.count_by_post(at(log[:, 0], find(has(log[:, 2], defenses)))) > 0
