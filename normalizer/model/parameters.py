"""Every cost and threshold of the decoder. The values are in `tables/data/parameters.json`.

A cost is a negative log probability in tenths of a nat, and a share is in percent. The doubts are apart: see
`doubt_kinds`.
"""

from typing import NamedTuple


class RoundsCosts(NamedTuple):
    # This bounds the memory of a call. A character weighs as much as it has readings, roughly.
    weight_per_round: int
    # A large call has needed more than that already, so its rounds may be larger, and fewer.
    call_characters_per_weight: int
    mark_weight: int
    wildcard_weight: int


class ProposalsCosts(NamedTuple):
    # A word that was masked is far more likely one that people mask.
    masked_but_not_taboo: int
    # For a disguised letter that stands for an accented one.
    hidden_accent: int
    # Edges grow with the square of the words at a position, so a span has only so many places for words.
    words_per_character: int
    spare_words: int
    worth_of_a_character: int
    # Real attacks stay under these; they bind only on text that is all ambiguity. See `decoder.budget`.
    steps_per_passage: int
    steps_per_character: int


class WalkCosts(NamedTuple):
    longest_word: int
    # A path ends once even its best word would cost more than an unknown word of its length.
    budget: int
    budget_per_letter: int
    # So many of a span's paths go on at each step, the cheapest first.
    paths_per_character: int
    spare_paths: int
    # What a letter that may be any counts as, in the budget.
    wildcard_steps: int
    longest_symbol_run: int


class AsTypedCosts(NamedTuple):
    unknown_word: int
    # An unknown word is rarer than every listed one.
    cheapest_unknown: int
    # Most unknown words are names, so one with a capital pays only this share, in percent.
    name_share: int
    # And at most this, since names are often made of words: `Bridgehouse`, `getUserName`.
    name: int
    name_letter: int
    # What `Zürich` costs over `Zurich`, for each accent.
    honest_accent: int
    # No name is an everyday word with an accent on it.
    everyday_cost: int
    accent: int
    # For a letter of another script among Latin ones.
    stray_letter: int
    # A word wholly in another script, and what more it costs when every letter could pass for a Latin one.
    other_script: int
    other_script_letter: int
    all_look_alikes: int
    # For reading one look-alike in a tail as its letter.
    folding: int
    number: int
    digit: int
    # No lexicon vouches for a tail, so the gap before it counts this many times.
    tail_gap_weight: int
    # For a word of another language, if it has letters that this one lacks and if it has none.
    borrowing: int
    plain_borrowing: int
    # For a token that no list has, and the share that it pays of its cost by the model of honest text.
    odd_token: int
    odd_token_share: int
    # For a token that honest posts often hold, over its own cost. Many of those are slips.
    habit: int


class RespellingCosts(NamedTuple):
    unknown_word: int
    cheapest_unknown: int
    # Dearer readings are too far-fetched to take without a word to confirm them.
    dearest_reading: int
    longest_form: int


class GapsCosts(NamedTuple):
    # Punctuation in its usual place, against a symbol that is more likely a letter.
    punctuation: int
    emphasis: int
    misplaced: int
    symbol: int
    lone_apostrophe: int
    # Where words are set apart by wide gaps, a narrow one is within a word.
    narrow_gap: int
    # A tab or a line break alone between two words.
    odd_space: int


class JunctionsCosts(NamedTuple):
    # For two words with marks but no space between them.
    hyphen_only: int
    marks_only: int


class EvidenceCosts(NamedTuple):
    # A use is fully convincing only when one token in this many shows an attack.
    sparsest_attack: int
    # Another word read by the same defense is worth two points; one read by another defense, one.
    most_points_from_others: int


class SearchCosts(NamedTuple):
    # Of the words for one range, only the best few are worth their edges.
    n_best: int
    beam: int
    widest_margin: int
    # Two words, not both everyday ones, are often an honest coinage: `backfitted`.
    everyday_cost: int


class WritingCosts(NamedTuple):
    # A commoner word that starts with a capital look-alike is more likely a poor match than a name.
    common_cost: int
    # With fewer repairs, a post's capitals are all there to see, and none is made up.
    fewest_repairs: int


class HomoglyphsCosts(NamedTuple):
    # No table of shapes is complete, so what stands in a Latin word may be any letter.
    unknown_shape_cost: int
    other_shape_cost: int
    confusable: int
    drawn_alike: int
    # A letter may also stand for the one that it sounds like, or a sign for its initial.
    same_sound: int


class AccentsCosts(NamedTuple):
    accent: int
    # More for an accent that the language has.
    own_accent: int


class LeetspeakCosts(NamedTuple):
    usual_form: int
    occasional_form: int
    # Letters for letters (`rn`, `vv`, `z`) occur in honest words all the time.
    letters_form: int


class CensorshipCosts(NamedTuple):
    sure_mask: int
    possible_mask: int
    longest_open_mask: int
    longest_mask: int
    # With more masks than this, a token is cut up by separators.
    most_masks: int
    # With more words than this holding mere punctuation, so is a span.
    most_punctuation_masks: int
    longest_punctuated: int


class SeparatorsCosts(NamedTuple):
    separator: int
    # The second dot of `...`.
    repeated: int
    # Such symbols are meant unless they come back at every other place.
    letter_like: int
    # A second space, or a space beside punctuation, is how honest text parts its words.
    wide_gap: int


class LeftoversCosts(NamedTuple):
    # With fewer repaired words, or fewer than one in so many, what stands between them is taken as meant.
    fewest_words: int
    sparsest_attack: int


class SplitWordsCosts(NamedTuple):
    space: int
    beside_apostrophe: int


class MergedWordsCosts(NamedTuple):
    missing_space: int
    # Among other merged words, even a listed one may be two if it is this rare: `noone`, `togo`.
    rare_cost: int


class RepeatsCosts(NamedTuple):
    # No word has a letter three times in a row, but many unlisted ones have a letter twice.
    stretched: int
    doubled: int
    most_honest_doubles: int


class TyposCosts(NamedTuple):
    swapped: int
    two_swaps: int
    doubled: int
    inserted: int
    # Two slips in one word are believed of no shorter one.
    shortest_for_two_slips: int
    longest_word: int
    # Words that cost less are too common to be a slip for another.
    everyday_cost: int
    # What neighbours can make up for, when the word as typed is the likelier one.
    slack: int
    # An unknown word with a capital is probably a name.
    name: int
    acronym: int
    longest_acronym: int
    most_wrong_keys: int
    unknown_cost: int
    lost_vowel: int
    lost_double: int
    lost_letter: int
    neighbouring_key: int
    # A symbol or digit in a word is surely a slip, so which key it was matters less.
    not_a_letter: int
    other_vowel: int
    other_key: int


class SkippingCosts(NamedTuple):
    # A capital after a gap most likely starts a word of its own: `Van Zant`, `Jiu-Jitsu`.
    capital_after_gap: int
    # The most characters that are skipped at once, unless they are one gap.
    longest_skip: int


class CodesCosts(NamedTuple):
    colour_character: int
    tag_character: int


class FillersCosts(NamedTuple):
    # For a character that stands at every other place three times or more, and only twice.
    regular: int
    twice: int
    digit_in_row: int


class ReversedWordsCosts(NamedTuple):
    reversal: int
    shortest_word: int


class SoundAlikesCosts(NamedTuple):
    same_sound: int
    other_letter: int
    no_vowels: int
    lost_vowel: int
    shortest_word: int
    longest_word: int


class Parameters(NamedTuple):
    rounds: RoundsCosts
    proposals: ProposalsCosts
    walk: WalkCosts
    as_typed: AsTypedCosts
    respelling: RespellingCosts
    gaps: GapsCosts
    junctions: JunctionsCosts
    evidence: EvidenceCosts
    search: SearchCosts
    writing: WritingCosts
    homoglyphs: HomoglyphsCosts
    accents: AccentsCosts
    leetspeak: LeetspeakCosts
    censorship: CensorshipCosts
    separators: SeparatorsCosts
    leftovers: LeftoversCosts
    split_words: SplitWordsCosts
    merged_words: MergedWordsCosts
    repeats: RepeatsCosts
    typos: TyposCosts
    skipping: SkippingCosts
    codes: CodesCosts
    fillers: FillersCosts
    reversed_words: ReversedWordsCosts
    sound_alikes: SoundAlikesCosts
