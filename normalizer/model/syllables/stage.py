"""The stage: it proposes words, finds the cheapest reading, and writes what the judge is sure enough of."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.model.decoder.judge import Network
from normalizer.model.schema.syllable_tables import SyllableTables, Words
from normalizer.model.schema.tables import Judgement
from normalizer.model.syllables import constants
from normalizer.model.syllables.constants import bits_of
from normalizer.model.syllables.features import SyllableFeatures, SyllableRepairs
from normalizer.model.syllables.paths import Paths
from normalizer.model.syllables.proposals import SyllableProposals, in_order
from normalizer.model.syllables.text import Text
from normalizer.model.syllables.vocabulary import SyllableVocabulary
from normalizer.model.tensors.ranges import (
    at,
    filled,
    find,
    has,
    holds_anywhere,
    int16,
    int32,
    joined_columns,
    marked,
    nothing,
    owners,
    previous,
    single_truth,
    spread,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch

# The kinds of disguise that each defense's switch governs.
DEFENSES = {
    "sound_alikes": ("homophone", "romanized", "accented"),
    "leetspeak": ("sign",),
    "censorship": ("initial", "mask"),
    "homoglyphs": ("look_alike",),
    "split_words": ("split",),
    "separators": ("filler",),
}


class Reading(NamedTuple):
    """By word that was repaired, might have been, or is listed."""

    starts: Tensor
    ends: Tensor
    words: Tensor
    tallies: Tensor
    confidences: Tensor  # in thousandths
    is_chosen: Tensor


class Sightings(NamedTuple):
    """By term. Ranges are origins."""

    starts: Tensor
    ends: Tensor
    terms: Tensor  # a key of the languages' `Words.terms`, or the negative of one of the operator's
    confidences: Tensor  # in thousandths; 1000 for a term or an alias as it is listed
    is_sure: Tensor  # enough to be written


class Syllables(nn.Module):
    # Posts are read in parts of about so many characters, which bounds the memory.
    PART_SIZE: Final[int] = 20_000
    PIECE_SIZE: Final[int] = 5_000
    MARGIN: Final[int] = 4 * constants.PASSAGE
    MASKS: Final[int] = bits_of("mask")
    DELIBERATE: Final[int] = bits_of("romanized", "sign", "initial", "mask", "split", "filler")
    ALIASES: Final[int] = mask_of(["aliases"])

    tables: SyllableTables

    def __init__(self, tables: SyllableTables, judge: Judgement) -> None:
        super().__init__()
        self.tables = tables
        self.proposals, self.paths = SyllableProposals(), Paths()
        self.features, self.network = SyllableFeatures(), Network(judge)
        # Of `min_confidence`: at 0.5, they ask for 0.5, 0.71 and 0.95.
        self.powers = [1.0, 0.5, 0.075]
        self.defenses = {mask_of([name]): bits_of(*kinds) for name, kinds in DEFENSES.items()}

    def forward(self, batch: Batch, own: Words, enabled: int, min_confidence: float, max_length: int) -> None:
        vocabulary = SyllableVocabulary(self.tables.words, own)
        written: list[list[Tensor]] = []
        done = 0
        for part, is_own in self._parts(batch, max_length):
            text = Text(self.tables.characters, part.codes, part.boundaries)
            reading = self.read(text, vocabulary, enabled, min_confidence)
            is_alias = has(vocabulary.facts(reading.words).traits, constants.ALIAS)
            is_wanted = torch.where(is_alias, enabled & self.ALIASES != 0, reading.tallies != 0)
            rows = find(reading.is_chosen & is_wanted & at(is_own, reading.starts))
            if rows.size(0) > 0:
                starts = at(part.origins, at(reading.starts, rows))
                ends = at(part.origins, at(reading.ends, rows) - 1) + 1
                # Two pieces may read the place where they meet in different ways.
                is_apart = starts >= previous(ends, done).cummax(0)[0]
                kept, done = find(is_apart & ~text.is_in_address(at(reading.starts, rows))), int(ends.max())
                written.append([at(starts, kept), at(ends, kept)])
                written[-1].extend(self._written(text, vocabulary, reading, at(rows, kept)))
        if len(written) > 0:
            starts, ends, codes, lengths, defenses, uncertainties = joined_columns(written)
            batch.repair(starts, ends, codes, lengths, defenses, uncertainties)

    def sightings(
        self, batch: Batch, own: Words, enabled: int, min_confidence: float, max_length: int, least: int
    ) -> Sightings:
        """Every term that is sure, or has the `least` confidence, wherever it stands."""
        none = nothing()
        vocabulary, found = SyllableVocabulary(self.tables.words, own), [[none, none, none, none, none > 0]]
        for part, is_own in self._parts(batch, max_length):
            text = Text(self.tables.characters, part.codes, part.boundaries)
            starts, ends, words, _, confidences, is_sure = self.read(
                text, vocabulary, enabled, min_confidence
            )
            is_term = has(vocabulary.facts(words).traits, constants.TERM) & at(is_own, starts)
            rows = find(is_term & (is_sure | (confidences >= least)))
            origins = at(batch.origins, part.origins).long()
            starts, ends = at(origins, starts), torch.maximum(at(origins, ends), at(origins, ends - 1) + 1)
            found.append([at(column, rows) for column in [starts, ends, words, confidences, is_sure]])
        starts, ends, words, confidences, is_sure = joined_columns(found)
        return Sightings(starts, ends, words, confidences, is_sure)

    def _parts(self, batch: Batch, max_length: int) -> list[tuple[Batch, Tensor]]:
        """The posts that hold these scripts, as far as each is read.

        A long post comes in pieces with margins. Each part's tensor is false for the positions in those.
        """
        parts: list[tuple[Batch, Tensor]] = []
        is_foreign = batch.flags & int32(chars.FOREIGN)
        if not holds_anywhere(is_foreign):
            return parts
        positions = find(is_foreign)
        flags = at(self.tables.characters.flags, at(batch.codes, positions).clamp_max_(constants.LAST_CODE))
        posts = find(batch.count_by_post(at(positions, find(flags & int16(constants.SYLLABLE)))))
        firsts, limits = at(batch.boundaries, posts) + 1, at(batch.limits(max_length), posts)
        rows, pieces = spread(filled(posts, 0), (limits - firsts - 1) // self.PIECE_SIZE + 1)
        own_starts = at(firsts, rows) + pieces * self.PIECE_SIZE
        starts = torch.maximum(own_starts - self.MARGIN, at(firsts, rows))
        ends = torch.minimum(own_starts + self.PIECE_SIZE + self.MARGIN, at(limits, rows))
        counts = torch.bincount((ends - starts).cumsum(0) // self.PART_SIZE)
        sizes: list[int] = at(counts, find(counts)).tolist()
        for chosen in torch.arange(starts.size(0)).split_with_sizes(sizes):
            part = batch.excerpt(at(starts, chosen), at(ends, chosen))
            offsets = part.origins[1:] - at(at(own_starts, chosen), owners(part.boundaries.diff()))
            parts.append((part, torch.cat([single_truth(0), (offsets >= 0) & (offsets < self.PIECE_SIZE)])))
        return parts

    def read(
        self, text: Text, vocabulary: SyllableVocabulary, enabled: int, min_confidence: float
    ) -> Reading:
        forbidden = 0
        for bit, tally in self.defenses.items():
            forbidden |= 0 if enabled & bit != 0 else tally
        proposed, estimates = self.proposals(text, vocabulary, forbidden)
        if estimates.size(0) == 0:
            return Reading(estimates, estimates, estimates, estimates, estimates, estimates > 0)
        read, typed = self.paths(text, vocabulary, self.tables.pairs, proposed)
        repairs = SyllableRepairs(text, vocabulary, read, typed)
        confidences = nothing()
        if repairs.count() > 0:
            confidences = self.network(self.features(text, repairs, proposed, estimates), nothing())
        # A term needs more confidence than another word, and more still if a slip could have made it.
        is_slip = repairs.is_new_term & ((repairs.tallies & self.DELIBERATE) == 0)
        levels = repairs.read.most(repairs.is_new_term.long() + is_slip)
        least = at(torch.tensor([round(1000 * min_confidence**power) for power in self.powers]), levels)
        # In a language that is not repaired, only the operator's words are written.
        firsts, lasts = text.around(repairs.starts, repairs.ends, constants.REACH)
        is_foreign = text.is_foreign(firsts, lasts)
        is_foreign &= repairs.read.total((repairs.read.words > 0) & (repairs.tallies != 0)) > 0
        # One character and a sign are too little to write a term for.
        is_guess = ((repairs.tallies & self.MASKS) != 0) & (repairs.read.facts.lengths < 3)
        is_made = (
            (confidences >= least) & ~repairs.hides_listed & ~is_foreign & (repairs.read.total(is_guess) == 0)
        )

        # The listed words that stay as typed, and the words of the repairs.
        read = repairs.read
        is_replaced = marked(repairs.typed.rows[at(is_made, repairs.typed.repairs)], typed.words.size(0))
        kept = find((vocabulary.facts(typed.words).traits > 0) & ~is_replaced)
        is_plain, is_chosen = repairs.tallies == 0, at(is_made, read.repairs)
        rows = find(is_chosen | ~is_plain)
        confidences = at(confidences, read.repairs).masked_fill_(is_plain, 1000)
        listed = [at(column, kept) for column in [typed.starts, typed.ends, typed.words]]
        listed += [filled(kept, 0), filled(kept, 1000), kept >= 0]
        repaired = [read.starts, read.ends, read.words, repairs.tallies, confidences, is_chosen]
        repaired = [at(column, rows) for column in repaired]
        starts, ends, words, tallies, confidences, is_chosen = in_order([listed, repaired])
        return Reading(starts, ends, words, tallies, confidences, is_chosen)

    def _written(
        self, text: Text, vocabulary: SyllableVocabulary, reading: Reading, rows: Tensor
    ) -> list[Tensor]:
        """The last four arguments of `Batch.repair`."""
        starts, ends, words = at(reading.starts, rows), at(reading.ends, rows), at(reading.words, rows)
        facts = vocabulary.facts(words)
        is_alias, lengths = has(facts.traits, constants.ALIAS), facts.written_lengths
        spellers, codes = vocabulary.spelled(words, facts.written_starts, lengths)
        shown = codes.clamp_max(constants.LAST_CODE)

        # A character that was typed stays as it was typed, and a new one takes the script of its passage.
        firsts, lasts = text.around(starts, ends, constants.PASSAGE)
        is_traditional = text.count(constants.TRADITIONAL, firsts, lasts) > text.count(
            constants.SIMPLIFIED, firsts, lasts
        )
        typists, places = spread(starts, ends - starts)
        typed_keys, order = ((typists << 21) + at(text.units, places)).sort(stable=True)
        keys = (spellers << 21) + at(self.tables.characters.units, shown)
        matches = torch.searchsorted(typed_keys, keys).clamp_max_(order.size(0) - 1)
        codes = torch.where(
            at(is_traditional & (words > 0), spellers), at(self.tables.characters.traditional, shown), codes
        )
        is_typed = (at(typed_keys, matches) == keys) & ~at(is_alias, spellers)
        codes = torch.where(is_typed, at(text.codes, at(places, at(order, matches))), codes)

        defenses, tallies = self.ALIASES * is_alias, at(reading.tallies, rows)
        for bit, tally in self.defenses.items():
            defenses += bit * ((tallies & tally) != 0)
        return [codes, lengths, defenses, 1000 - at(reading.confidences, rows)]
