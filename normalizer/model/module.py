"""The whole normalizer as one module. A post goes through `changes` from top to bottom."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import DEFAULT_MAX_LENGTH, DEFENSES, PROFILES, mask_of
from normalizer.decoder.decoder import Decoder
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
from normalizer.model.changes import Changes, changes_in, fired
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, expand, find, holds_anywhere, marked, totals_before
from normalizer.paper.censorship import MaskedTerms
from normalizer.paper.homoglyphs import MappedLookAlikes
from normalizer.paper.separators import InsertedCharacters
from normalizer.tables.characters import alphabet_of
from normalizer.tables.lexicon import lexicon_of
from normalizer.tables.vocabulary import Vocabulary
from normalizer.triage.screen import Screen
from normalizer.triage.triage import Findings, Triage


class TextNormalizer(nn.Module):
    """`enabled`, `is_paper` and `max_length` may be set after loading."""

    TRICKS: Final[int] = chars.TRICK

    alphabet: Alphabet
    lexicon: Lexicon

    def __init__(self, vocabulary: Vocabulary, extra_readings: list[tuple[str, str]], profile: str) -> None:
        super().__init__()
        self.enabled = mask_of(PROFILES[profile])
        self.is_paper = profile == "paper"
        self.max_length = DEFAULT_MAX_LENGTH
        self.defense_count = len(DEFENSES)
        self.stand_in_defenses = mask_of(["fonts", "homoglyphs"])

        self.alphabet = alphabet_of(vocabulary.letters, extra_readings)
        self.lexicon = lexicon_of(vocabulary)
        self.screen = Screen(vocabulary, self.alphabet)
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
        """Posts in, posts out; then for each the mask of the defenses that fired, and if it was too long."""
        changes = self.changes(code_points, lengths)
        new_starts = totals_before(changes.lengths)[:-1] + code_points.size(0)
        starts = totals_before(lengths)[:-1].scatter(0, changes.posts, new_starts)
        lengths = lengths.scatter(0, changes.posts, changes.lengths)
        code_points = at(torch.cat([code_points, changes.code_points]), expand(starts, lengths))
        defenses = torch.zeros_like(lengths).scatter_(0, changes.posts, changes.defenses)
        return (
            code_points,
            lengths,
            defenses,
            marked(at(changes.posts, find(changes.is_too_long)), lengths.size(0)),
        )

    @torch.jit.export
    def may_change(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """By post: false if `changes` is sure to have nothing on it. This costs far less."""
        if self.is_paper or self.enabled & self.emoji_words.bit != 0:
            return lengths > 0
        is_doubtful: Tensor = self.screen(code_points, lengths, self.alphabet, self.lexicon.trie)
        return is_doubtful | (lengths > self.max_length)

    @torch.jit.export
    def changes(self, code_points: Tensor, lengths: Tensor) -> Changes:
        """Only the posts that changed or were too long."""
        batch = batch_of(self.alphabet, code_points, lengths)
        first_boundaries = batch.boundaries
        tricky = find(batch.count_by_post(batch.find(self.TRICKS)))
        if tricky.size(0) > 0:
            part = batch.select(tricky)
            self._read_characters(part)
            batch.move_to_end(tricky, part)
        is_too_long = marked(at(batch.posts, find(batch.lengths() > self.max_length)), lengths.size(0) + 1)

        if self.is_paper:
            self._apply_paper_rules(batch)
        else:
            batch = self._read_words(batch, first_boundaries)
        if self.enabled & self.emoji_words.bit != 0:
            self.emoji_words(batch)
        return changes_in(batch, first_boundaries, is_too_long, self.defense_count)

    def _read_characters(self, batch: Batch) -> None:
        for defense in self.character_defenses:
            if self.enabled & defense.bit != 0:  # type: ignore[operator]
                defense(batch)
        if self.enabled & self.upside_down.bit != 0:
            self.upside_down(batch, self.lexicon)
        if self.enabled & self.twins.bit != 0:
            self.twins(batch)

    def _read_words(self, batch: Batch, first_boundaries: Tensor) -> Batch:
        """Returns a batch of only the posts that may have changed."""
        was_disguised = fired(batch, first_boundaries, -1)
        findings, oddities = self.triage(
            batch, self.lexicon, was_disguised, self.max_length, self.mixed_case.oddities(batch)
        )
        is_kept = was_disguised | (batch.lengths() > self.max_length)
        has_odd_case = marked(batch.posts_at(oddities), batch.post_count())
        is_kept |= marked(findings.posts, batch.post_count()) | has_odd_case
        if self.enabled & self.emoji_words.bit != 0:
            is_kept |= batch.count_flag_by_post(chars.EMOJI) > 0
        kept = find(is_kept)
        part = batch.select(kept)
        if kept.size(0) == 0:
            return part

        _posts, starts, ends, passages, sizes, is_foreign = findings
        findings = Findings(
            at(totals_before(is_kept), findings.posts), starts, ends, passages, sizes, is_foreign
        )
        self.decoder(part, self.lexicon, findings, at(was_disguised, kept), self.enabled, batch.size())
        if self.enabled & self.mixed_case.bit != 0:
            # Elsewhere, any odd capitals are in a link or a handle.
            is_open = at(has_odd_case, kept) | fired(part, first_boundaries, -1)
            if holds_anywhere(is_open):
                has_stand_ins = fired(part, first_boundaries, self.stand_in_defenses)
                self.mixed_case(part, self.lexicon, has_stand_ins, is_open)
        return part

    def _apply_paper_rules(self, batch: Batch) -> None:
        if self.enabled & self.mapped_look_alikes.bit != 0:
            self.mapped_look_alikes(batch)
        for defense in self.paper_defenses:
            if self.enabled & defense.bit != 0:  # type: ignore[operator]
                defense(batch, self.lexicon, self.max_length)
