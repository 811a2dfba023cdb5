"""The whole normalizer as one module. A post goes through `changes` from top to bottom."""

from importlib import import_module

import torch
from torch import Tensor, nn

from normalizer import torchscript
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
from normalizer.decoder.decoder import Decoder
from normalizer.decoder.proposers import of_kind
from normalizer.defenses.base import CharacterDefense, Defense, FinalDefense, WordDefense
from normalizer.defenses.characters.stage import CharacterStage
from normalizer.guard import Guard
from normalizer.lexicon.lexicon import Lexicon
from normalizer.matching.plain import PlainSearch, PlainTerms
from normalizer.matching.spotter import Spotter, Suspicions
from normalizer.model.syllable_tables import Words
from normalizer.model.tables import Tables
from normalizer.syllables.stage import Sightings, Syllables
from normalizer.tensors.ranges import at, find, marked, nothing
from normalizer.text.alphabet import Alphabet
from normalizer.text.batch import Batch, batch_of
from normalizer.text.changes import Changes, History, changes_in, every_post, fired, no_changes
from normalizer.triage.triage import Doubtful, Triage


def registered_defenses(tables: Tables) -> list[Defense]:
    check_registry()
    defenses = []
    for line, entry in enumerate(REGISTRY):
        module, _, name = entry.path.rpartition(".")
        kind = getattr(import_module(f"normalizer.{module}"), name)
        defenses.append(kind(tables))
        defenses[-1].switch = 1 << line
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
        self.characters = CharacterStage(tables.characters.triggers, of_kind(defenses, CharacterDefense))
        self.own_syllables = tables.own_syllables
        self.syllables = Syllables(tables.syllables, tables.syllable_judge)
        self.triage = Triage(tables)
        self.decoder = Decoder(tables, defenses)
        self.decoder_switches = sum(defense.switch for defense in of_kind(defenses, WordDefense))
        self.plain_search = PlainSearch(len(tables.lexicon.scripts.families))
        self.spotter = Spotter(tables, of_kind(defenses, WordDefense))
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
        # 2. Let ordinary posts go.
        batch, doubtful, was_disguised = self.keep_doubtful(batch, first_boundaries, limits)
        if batch.post_count() == 0:
            return no_changes()
        before, first_entry = batch.snapshot(), len(batch.log)
        if self.switches[self.profile] & self.decoder_switches != 0:
            # 3. Find the spans that are worth decoding, and their languages.
            findings = self.triage(batch, doubtful, self.lexicon, was_disguised)
            # 4. Read them, and make the repairs that the judge is sure enough of.
            spent = self.decoder(
                batch, self.lexicon, findings, self.enabled, self.min_confidence, code_points.size(0)
            )
            is_too_long.index_fill_(0, spent, True)
        # 5. Apply the rules that need whole words.
        history = History(first_boundaries, doubtful.has_odd_case, self.max_length)
        for defense in self.final_defenses:
            if self._runs(defense.bit, defense.switch):  # type: ignore[arg-type]
                defense(batch, self.lexicon, history)
        # 6. Take back what breaks a promise.
        self.guard(batch, before, first_entry, first_boundaries, self.lexicon)
        return changes_in(batch, first_boundaries, is_too_long, self.defense_count)

    @torchscript.export
    def may_change(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """By post: false if it leaves `changes` at step 2."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        part, _, _ = self.keep_doubtful(batch, first_boundaries, batch.limits(self.max_length))
        return marked(part.posts, lengths.size(0) + 1)[:-1]

    @torchscript.export
    def languages(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """[post, language]: how much worse its words fit there than in the best language, listed or not."""
        return self.triage.language_costs(batch_of(self.alphabet, code_points, lengths), self.lexicon)

    @torchscript.export
    def character_changes(self, code_points: Tensor, lengths: Tensor) -> Changes:
        """Step 1 alone, for user names."""
        batch, first_boundaries = self.read_characters(code_points, lengths)
        return changes_in(batch, first_boundaries, marked(nothing(), lengths.size(0) + 1), self.defense_count)

    @torchscript.export
    def plain_terms(self, code_points: Tensor, lengths: Tensor) -> PlainTerms:
        found: PlainTerms = self.plain_search(batch_of(self.alphabet, code_points, lengths), self.lexicon)
        return found

    @torchscript.export
    def suspicions(self, code_points: Tensor, lengths: Tensor, are_names: bool, least: int) -> Suspicions:
        """The terms that may hide in posts that `changes` has read. `least` is in thousandths."""
        batch = batch_of(self.alphabet, code_points, lengths)
        found: Suspicions = self.spotter(
            batch, batch.limits(self.max_length), are_names, least, self.lexicon, self.enabled
        )
        return found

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

    def read_characters(self, code_points: Tensor, lengths: Tensor) -> tuple[Batch, Tensor]:
        batch = batch_of(self.alphabet, code_points, lengths)
        # This stage edits copies of the posts, so these tensors stay as they are.
        typed = Batch(self.alphabet, batch.codes, batch.origins, batch.log, batch.boundaries, batch.flags)
        self.characters(batch, self.lexicon, self.enabled, self.switches[self.profile])
        self.guard(batch, typed, 1, typed.boundaries, self.lexicon)
        return batch, typed.boundaries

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
        decodes = self.switches[self.profile] & self.decoder_switches != 0
        return self.enabled if decodes else self.enabled & self.syllables.ALIASES

    def keep_doubtful(
        self, batch: Batch, first_boundaries: Tensor, limits: Tensor
    ) -> tuple[Batch, Doubtful, Tensor]:
        """Also returns, by post, whether step 1 changed it."""
        was_disguised = fired(batch, first_boundaries, -1)
        is_kept = was_disguised | (limits < batch.boundaries[1:])
        for defense in self.final_defenses:
            reads_every_post = defense.reads_every_post or (
                defense.reads_aliases and self.lexicon.aliases.most_words > 0
            )
            if reads_every_post and self._runs(defense.bit, defense.switch):  # type: ignore[arg-type]
                is_kept.fill_(True)
        kept, part, doubtful = self.triage.doubtful(batch, self.lexicon, is_kept, limits)
        return part, doubtful, at(was_disguised, kept)

    def _runs(self, bit: int, switch: int) -> bool:
        return self.enabled & bit != 0 and self.switches[self.profile] & switch != 0
