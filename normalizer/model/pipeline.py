"""The whole normalizer as one module. A post goes through `changes` from top to bottom."""

from collections.abc import Iterator
from importlib import import_module

import torch
from torch import Tensor, nn

from normalizer.catalog import (
    DEFAULT_MAX_LENGTH,
    DEFAULT_MIN_CONFIDENCE,
    DEFENSES,
    PROFILES,
    REGISTRY,
    check_registry,
    mask_of,
    switches_of,
)
from normalizer.model import torchscript
from normalizer.model.decoder.decoder import Decoder, Trace
from normalizer.model.decoder.proposers import WordDefense, of_kind
from normalizer.model.decoder.rounds import in_rounds
from normalizer.model.defense import CharacterDefense, Defense, FinalDefense
from normalizer.model.defenses.characters.stage import CharacterStage
from normalizer.model.defenses.encodings.encodings import Encodings
from normalizer.model.guard import Guard
from normalizer.model.inert import keep_inert
from normalizer.model.lexicon.lexicon import Lexicon
from normalizer.model.schema.syllable_tables import Words
from normalizer.model.schema.tables import Tables
from normalizer.model.syllables.stage import Sightings, Syllables
from normalizer.model.tensors.ranges import at, find, marked, nothing
from normalizer.model.text.batch import Batch, batch_of
from normalizer.model.text.changes import Changes, History, changes_in, every_post, fired, no_changes
from normalizer.model.text.chars import Alphabet
from normalizer.model.text.tokens import odd_capitals
from normalizer.model.triage.findings import Findings, Scores, no_findings, shifted
from normalizer.model.triage.triage import Triage


def registered_defenses(tables: Tables) -> list[Defense]:
    check_registry()
    defenses = []
    for line, entry in enumerate(REGISTRY):
        module, _, name = entry.path.rpartition(".")
        kind = getattr(import_module(f"normalizer.model.defenses.{module}"), name)
        defenses.append(kind(tables))
        defenses[-1].bit, defenses[-1].switch = 1 << entry.bit, 1 << line
    return defenses


class TextNormalizer(nn.Module):
    """`profile`, `enabled` (a mask of defenses), `max_length` and `min_confidence` may be set once loaded."""

    alphabet: Alphabet
    lexicon: Lexicon
    own_syllables: Words

    def __init__(self, tables: Tables, profile: str) -> None:
        super().__init__()
        self.profile = profile
        self.enabled = mask_of(PROFILES[profile])
        self.max_length = DEFAULT_MAX_LENGTH
        self.min_confidence = DEFAULT_MIN_CONFIDENCE
        self.switches = {name: switches_of(name) for name in PROFILES}
        self.defense_count = len(DEFENSES)
        self.term_lists = tables.term_lists

        defenses = registered_defenses(tables)
        self.alphabet = tables.alphabet
        self.lexicon = tables.lexicon
        [self.encodings] = of_kind(defenses, Encodings)
        self.characters = CharacterStage(tables.characters.triggers, of_kind(defenses, CharacterDefense))
        self.own_syllables = tables.own_syllables
        self.syllables = Syllables(tables.syllables, tables.syllable_judge)
        self.triage = Triage(tables)
        self.decoder = Decoder(tables, defenses)
        self.decoder_switches = sum(defense.switch for defense in of_kind(defenses, WordDefense))
        self.guard = Guard(tables.recognizer)
        self.final_defenses = nn.ModuleList(of_kind(defenses, FinalDefense))

    def forward(self, code_points: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Posts in, posts out; then for each the mask of the defenses that fired, and if it was too long."""
        return every_post(code_points, lengths, self.changes(code_points, lengths))

    @torchscript.export
    def changes(self, code_points: Tensor, lengths: Tensor) -> Changes:
        """Only the posts that changed or were too long."""
        # 1. Undo what needs no knowledge of words.
        batch, first_boundaries = self.read_characters(code_points, lengths)
        limits = batch.limits(self.max_length)
        is_too_long = marked(at(batch.posts, find(limits < batch.boundaries[1:])), lengths.size(0) + 1)
        # Chinese, Korean and the like have a decoder of their own, which picks its posts itself.
        if self.read_syllables(batch, first_boundaries):
            limits = batch.limits(self.max_length)
        # 2. Find the spans that are worth decoding, and let the other posts go.
        batch, findings, scores, has_odd_case = self.triaged(batch, first_boundaries, limits)
        if batch.post_count() == 0:
            return no_changes()
        before, first_entry = batch.snapshot(), len(batch.log)
        if findings.starts.size(0) > 0:
            # 3. Read them, and make the repairs that the judge is sure enough of.
            spent = self.decoder(
                batch, self.lexicon, findings, scores, self.enabled, self.min_confidence, code_points.size(0)
            )
            is_too_long.index_fill_(0, spent, True)
        # 4. Apply the rules that need whole words.
        history = History(first_boundaries, has_odd_case, self.max_length)
        for defense in self.final_defenses:
            if self._runs(defense.bit, defense.switch):  # type: ignore[arg-type]
                defense(batch, self.lexicon, history)
        # 5. Take back what breaks a promise.
        self.guard(batch, before, first_entry, first_boundaries, self.lexicon)
        keep_inert(batch, code_points, first_boundaries)
        return changes_in(batch, first_boundaries, is_too_long, self.defense_count)

    @torchscript.export
    def may_change(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """By post: false if it leaves `changes` at step 2."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        part, _, _, _ = self.triaged(batch, first_boundaries, batch.limits(self.max_length))
        return marked(part.posts, lengths.size(0) + 1)[:-1]

    @torchscript.export
    def languages(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """[post, language]: how much worse its words fit there than in the best language, listed or not."""
        return self.triage.language_costs(batch_of(self.alphabet, code_points, lengths), self.lexicon)

    @torchscript.export
    def character_changes(self, code_points: Tensor, lengths: Tensor) -> Changes:
        """Step 1 alone, for user names."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        keep_inert(batch, code_points, first_boundaries)
        return changes_in(batch, first_boundaries, marked(nothing(), lengths.size(0) + 1), self.defense_count)

    @torchscript.export
    def decodings(self, code_points: Tensor, lengths: Tensor) -> Changes:
        """The defense `encodings` alone, whether it is enabled or not."""
        batch = batch_of(self.alphabet, code_points, lengths)
        first_boundaries = batch.boundaries
        self.encodings(batch, self.lexicon)
        return changes_in(batch, first_boundaries, marked(nothing(), lengths.size(0) + 1), self.defense_count)

    @torchscript.export
    def syllable_terms(self, code_points: Tensor, lengths: Tensor, least: int) -> tuple[Tensor, Sightings]:
        """The post of each term in Han, Hangul and the like, and the terms with their places as typed."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        starts, ends, terms, confidences, is_sure = self.syllables.sightings(
            batch, self.own_syllables, self._syllable_defenses(), self.min_confidence, self.max_length, least
        )
        posts = torch.searchsorted(first_boundaries, starts) - 1
        offsets = at(first_boundaries, posts) + 1
        return posts, Sightings(starts - offsets, ends - offsets, terms, confidences, is_sure)

    def traces(self, code_points: Tensor, lengths: Tensor) -> Iterator[tuple[Batch, Trace]]:
        """What the decoder would do, round by round, and the batch that it reads. This is not scripted."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        batch, findings, scores, _ = self.triaged(batch, first_boundaries, batch.limits(self.max_length))
        for part in in_rounds(batch, findings, code_points.size(0)):
            yield batch, self.decoder.trace(batch, self.lexicon, part, scores, self.enabled)

    def read_characters(self, code_points: Tensor, lengths: Tensor) -> tuple[Batch, Tensor]:
        batch = batch_of(self.alphabet, code_points, lengths)
        first_boundaries = batch.boundaries
        if self._runs(self.encodings.bit, self.encodings.switch):
            self.encodings(batch, self.lexicon)
        first_entry = len(batch.log)
        # This stage edits copies of the posts, so these tensors stay as they are.
        typed = Batch(self.alphabet, batch.codes, batch.origins, batch.log, batch.boundaries, batch.flags)
        self.characters(batch, self.lexicon, self.enabled, self.switches[self.profile])
        self.guard(batch, typed, first_entry, first_boundaries, self.lexicon)
        return batch, first_boundaries

    def read_syllables(self, batch: Batch, first_boundaries: Tensor) -> bool:
        """Whether it edited the batch."""
        # This stage only splices, which leaves these tensors as they are.
        before = Batch(self.alphabet, batch.codes, batch.origins, batch.log, batch.boundaries, batch.flags)
        before.posts, first_entry = batch.posts, len(batch.log)
        self.syllables(
            batch, self.own_syllables, self._syllable_defenses(), self.min_confidence, self.max_length
        )
        has_edited = len(batch.log) > first_entry
        self.guard(batch, before, first_entry, first_boundaries, self.lexicon)
        return has_edited

    def _syllable_defenses(self) -> int:
        """A profile without the decoder still reads aliases."""
        return self.enabled if self._decodes() else self.enabled & self.syllables.ALIASES

    def _decodes(self) -> bool:
        return self.switches[self.profile] & self.decoder_switches != 0

    def visible(self, batch: Batch, first_boundaries: Tensor, limits: Tensor) -> tuple[Batch, Tensor, Tensor]:
        """The batch as triage sees it; the positions blanked for that; and by post, if step 1 changed it."""
        blanks = self.triage.blanks(batch, self.lexicon, limits)
        return batch.blanked(blanks), blanks, fired(batch, first_boundaries, -1)

    def triaged(
        self, batch: Batch, first_boundaries: Tensor, limits: Tensor
    ) -> tuple[Batch, Findings, Scores, Tensor]:
        """The posts that a later step may change; their spans; and by post, whether it has odd capitals."""
        visible, blanks, was_disguised = self.visible(batch, first_boundaries, limits)
        findings, scores = (
            self.triage(visible, blanks, self.lexicon, was_disguised) if self._decodes() else no_findings()
        )
        has_odd_case = batch.count_by_post(odd_capitals(visible)) > 0
        is_kept = was_disguised | has_odd_case | (limits < batch.boundaries[1:])
        is_kept.index_fill_(0, batch.posts_at(findings.starts), True)
        for defense in self.final_defenses:
            reads_every_post = defense.reads_every_post or (
                defense.reads_aliases and self.lexicon.aliases.most_words > 0
            )
            if reads_every_post and self._runs(defense.bit, defense.switch):  # type: ignore[arg-type]
                is_kept.fill_(True)
        kept = find(is_kept)
        if kept.size(0) == batch.post_count():
            return batch, findings, scores, has_odd_case
        part = batch.select(kept)
        shifts = (-batch.boundaries).index_add_(0, kept, part.boundaries[:-1])
        findings, scores = shifted(findings, scores, batch.boundaries, shifts)
        return part, findings, scores, at(has_odd_case, kept)

    def _runs(self, bit: int, switch: int) -> bool:
        return self.enabled & bit != 0 and self.switches[self.profile] & switch != 0
