"""The stage: it proposes words, finds the cheapest reading, and writes what the judge is sure enough of."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder.judge import Network
from normalizer.decoder.writing import Replacements
from normalizer.model.syllable_tables import SyllableTables, Words
from normalizer.model.tables import Judgement
from normalizer.syllables import constants
from normalizer.syllables.features import Features, Repairs
from normalizer.syllables.paths import Path, Paths
from normalizer.syllables.proposals import Proposals
from normalizer.syllables.tallies import bits_of
from normalizer.syllables.text import Text
from normalizer.syllables.vocabulary import Vocabulary
from normalizer.tensors.ranges import at, filled, find, has, int16, joined_columns, marked, nothing, spread
from normalizer.text.batch import Batch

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
    PART_SIZE: Final[int] = 40_000
    MASKS: Final[int] = bits_of("mask")
    DELIBERATE: Final[int] = bits_of("romanized", "sign", "initial", "mask", "split", "filler")
    ALIASES: Final[int] = mask_of(["aliases"])

    tables: SyllableTables

    def __init__(self, tables: SyllableTables, judge: Judgement) -> None:
        super().__init__()
        self.tables = tables
        self.proposals, self.paths = Proposals(), Paths()
        self.features, self.network = Features(), Network(judge.layers)
        # Of `min_confidence`: at 0.5, they ask for 0.5, 0.71 and 0.95.
        self.powers = [1.0, 0.5, 0.075]
        self.defenses = {mask_of([name]): bits_of(*kinds) for name, kinds in DEFENSES.items()}

    def forward(self, batch: Batch, own: Words, enabled: int, min_confidence: float, max_length: int) -> None:
        vocabulary = Vocabulary(self.tables.words, own)
        written: list[list[Tensor]] = []
        for part in self._parts(batch, max_length):
            text = Text(self.tables.characters, part.codes, part.boundaries)
            reading = self.read(text, vocabulary, enabled, min_confidence)
            is_alias = has(vocabulary.facts(reading.words).traits, constants.ALIAS)
            is_wanted = torch.where(is_alias, enabled & self.ALIASES != 0, reading.tallies != 0)
            rows = find(reading.is_chosen & is_wanted)
            if rows.size(0) > 0:
                rows = at(rows, find(~text.is_in_address(at(reading.starts, rows))))
                starts, ends, codes, lengths, defenses, uncertainties = self._written(
                    text, vocabulary, reading, rows
                )
                starts, ends = at(part.origins, starts), at(part.origins, ends - 1) + 1
                written.append([starts, ends, codes, lengths, defenses, uncertainties])
        if len(written) > 0:
            starts, ends, codes, lengths, defenses, uncertainties = joined_columns(written)
            batch.repair(starts, ends, codes, lengths, defenses, uncertainties)

    def sightings(
        self, batch: Batch, own: Words, enabled: int, min_confidence: float, max_length: int, least: int
    ) -> Sightings:
        """Every term that is sure, or has the `least` confidence, wherever it stands."""
        none = nothing()
        vocabulary, found = Vocabulary(self.tables.words, own), [[none, none, none, none, none > 0]]
        for part in self._parts(batch, max_length):
            text = Text(self.tables.characters, part.codes, part.boundaries)
            starts, ends, words, _, confidences, is_sure = self.read(
                text, vocabulary, enabled, min_confidence
            )
            rows = find(
                has(vocabulary.facts(words).traits, constants.TERM) & (is_sure | (confidences >= least))
            )
            origins = at(batch.origins, part.origins).long()
            starts, ends = at(origins, starts), torch.maximum(at(origins, ends), at(origins, ends - 1) + 1)
            found.append([at(column, rows) for column in [starts, ends, words, confidences, is_sure]])
        starts, ends, words, confidences, is_sure = joined_columns(found)
        return Sightings(starts, ends, words, confidences, is_sure)

    def _parts(self, batch: Batch, max_length: int) -> list[Batch]:
        """The posts that hold these scripts, as far as each is read."""
        flags = at(self.tables.characters.flags, batch.codes.clamp_max(constants.LAST_CODE))
        positions = find(flags & int16(constants.SYLLABLE))
        parts: list[Batch] = []
        if positions.size(0) > 0:
            posts = find(batch.count_by_post(positions))
            starts, ends = at(batch.boundaries, posts) + 1, at(batch.limits(max_length), posts)
            counts = torch.bincount((ends - starts).cumsum(0) // self.PART_SIZE)
            sizes: list[int] = at(counts, find(counts)).tolist()
            for rows in torch.arange(posts.size(0)).split_with_sizes(sizes):
                parts.append(batch.excerpt(at(starts, rows), at(ends, rows)))
        return parts

    def read(self, text: Text, vocabulary: Vocabulary, enabled: int, min_confidence: float) -> Reading:
        forbidden = 0
        for bit, tally in self.defenses.items():
            forbidden |= 0 if enabled & bit != 0 else tally
        proposed, estimates = self.proposals(text, vocabulary, forbidden)
        if estimates.size(0) == 0:
            return Reading(estimates, estimates, estimates, estimates, estimates, estimates > 0)
        read, typed = self.paths(text, vocabulary, self.tables.pairs, proposed)
        repairs = Repairs(text, vocabulary, read, typed)
        confidences = nothing()
        if repairs.count() > 0:
            columns = self.features(text, repairs, proposed, estimates)
            confidences = self.network(columns.matrix(self.network.LARGEST_FEATURE))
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
        return self._chosen(vocabulary, typed, repairs, confidences, is_made)

    def _chosen(
        self, vocabulary: Vocabulary, typed: Path, repairs: Repairs, confidences: Tensor, is_made: Tensor
    ) -> Reading:
        read = repairs.read
        is_replaced = marked(repairs.typed.rows[at(is_made, repairs.typed.repairs)], typed.words.size(0))
        kept = find((vocabulary.facts(typed.words).traits > 0) & ~is_replaced)
        is_plain, is_chosen = repairs.tallies == 0, at(is_made, read.repairs)
        rows = find(is_chosen | ~is_plain)
        confidences = at(confidences, read.repairs).masked_fill_(is_plain, 1000)
        starts, order = torch.cat([at(typed.starts, kept), at(read.starts, rows)]).sort(stable=True)
        return Reading(
            starts,
            at(torch.cat([at(typed.ends, kept), at(read.ends, rows)]), order),
            at(torch.cat([at(typed.words, kept), at(read.words, rows)]), order),
            at(torch.cat([filled(kept, 0), at(repairs.tallies, rows)]), order),
            at(torch.cat([filled(kept, 1000), at(confidences, rows)]), order),
            at(torch.cat([kept >= 0, at(is_chosen, rows)]), order),
        )

    def _written(self, text: Text, vocabulary: Vocabulary, reading: Reading, rows: Tensor) -> Replacements:
        starts, ends, words, tallies = (
            at(reading.starts, rows),
            at(reading.ends, rows),
            at(reading.words, rows),
            at(reading.tallies, rows),
        )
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

        defenses = self.ALIASES * is_alias
        for bit, tally in self.defenses.items():
            defenses += bit * ((tallies & tally) != 0)
        return Replacements(starts, ends, codes, lengths, defenses, 1000 - at(reading.confidences, rows))
