"""The whole normalizer as one module. A post goes through `changes` from top to bottom."""

from importlib import import_module
from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import (
    DEFAULT_MAX_LENGTH,
    DEFENSES,
    PROFILES,
    REGISTRY,
    check_registry,
    mask_of,
    switches_of,
)
from normalizer.decoder.decoder import Decoder
from normalizer.decoder.proposers import WordDefense, of_kind
from normalizer.defenses.base import CharacterDefense, Defense, FinalDefense
from normalizer.model import chars
from normalizer.model.alphabet import Alphabet
from normalizer.model.batch import Batch, batch_of
from normalizer.model.changes import Changes, History, changes_in, fired
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, expand, find, marked, totals_before
from normalizer.tables.characters import alphabet_of
from normalizer.tables.lexicon import lexicon_of
from normalizer.tables.materials import Materials
from normalizer.triage.screen import Screen
from normalizer.triage.triage import Findings, Triage, odd_capitals


def registered_defenses(materials: Materials) -> list[Defense]:
    check_registry()
    defenses = []
    for line, entry in enumerate(REGISTRY):
        module, _, name = entry.path.rpartition(".")
        defenses.append(getattr(import_module(f"normalizer.{module}"), name)(materials))
        defenses[-1].switch = 1 << line
    return defenses


class TextNormalizer(nn.Module):
    """`enabled` (a mask of defenses), `profile` and `max_length` may be set after loading."""

    TRICKS: Final[int] = chars.TRICK

    alphabet: Alphabet
    lexicon: Lexicon

    def __init__(self, materials: Materials, profile: str) -> None:
        super().__init__()
        self.enabled = mask_of(PROFILES[profile])
        self.profile = profile
        self.switches = {name: switches_of(name) for name in PROFILES}
        self.max_length = DEFAULT_MAX_LENGTH
        self.defense_count = len(DEFENSES)

        vocabulary, defenses = materials.vocabulary, registered_defenses(materials)
        self.alphabet = alphabet_of(vocabulary.letters, materials.readings)
        self.lexicon = lexicon_of(vocabulary)
        self.screen = Screen(vocabulary, self.alphabet)
        self.character_defenses = nn.ModuleList(of_kind(defenses, CharacterDefense))
        self.triage = Triage()
        self.decoder = Decoder(materials.parameters, defenses)
        self.decoder_switches = sum(defense.switch for defense in of_kind(defenses, WordDefense))
        self.final_defenses = nn.ModuleList(of_kind(defenses, FinalDefense))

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
        if self._reads_every_post():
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

        has_odd_case = torch.zeros([batch.post_count()], dtype=torch.bool)
        if self.switches[self.profile] & self.decoder_switches != 0:
            batch, has_odd_case = self._read_words(batch, first_boundaries)
        history = History(first_boundaries, has_odd_case, self.max_length)
        for defense in self.final_defenses:
            if self._runs(defense.bit, defense.switch) and batch.post_count() > 0:  # type: ignore[arg-type]
                defense(batch, self.lexicon, history)
        return changes_in(batch, first_boundaries, is_too_long, self.defense_count)

    def _runs(self, bit: int, switch: int) -> bool:
        return self.enabled & bit != 0 and self.switches[self.profile] & switch != 0

    def _reads_every_post(self) -> bool:
        does = False
        for defense in self.final_defenses:
            does = does or (defense.reads_every_post and self._runs(defense.bit, defense.switch))  # type: ignore
        return does

    def _read_characters(self, batch: Batch) -> None:
        for defense in self.character_defenses:
            if self._runs(defense.bit, defense.switch):  # type: ignore[arg-type]
                defense(batch, self.lexicon)

    def _read_words(self, batch: Batch, first_boundaries: Tensor) -> tuple[Batch, Tensor]:
        """Returns a batch of only the posts that may have changed."""
        was_disguised = fired(batch, first_boundaries, -1)
        findings, oddities = self.triage(
            batch, self.lexicon, was_disguised, self.max_length, odd_capitals(batch)
        )
        is_kept = was_disguised | (batch.lengths() > self.max_length)
        has_odd_case = marked(batch.posts_at(oddities), batch.post_count())
        is_kept |= marked(findings.posts, batch.post_count()) | has_odd_case
        if self._reads_every_post():
            is_kept.fill_(True)
        kept = find(is_kept)
        part = batch.select(kept)
        _posts, starts, ends, passages, sizes, is_foreign = findings
        findings = Findings(
            at(totals_before(is_kept), findings.posts), starts, ends, passages, sizes, is_foreign
        )
        self.decoder(part, self.lexicon, findings, at(was_disguised, kept), self.enabled, batch.size())
        return part, at(has_odd_case, kept)
