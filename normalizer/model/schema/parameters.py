"""The costs and thresholds of the decoder. They are constants, which no fit moves. A defense holds its own.

A cost is a negative log probability in tenths of a nat, and a share is in percent. The doubts are fitted: see
`doubts`.
"""

# In `decoder.rounds`.
# This bounds the memory of a call. A character weighs as much as it has readings, roughly.
WEIGHT_PER_ROUND = 70000
# A large call has needed more than that already, so its rounds may be larger, and fewer.
CALL_CHARACTERS_PER_WEIGHT = 5
MARK_WEIGHT = 4
WILDCARD_WEIGHT = 20

# In `decoder.proposals`.
# A word that was masked is far more likely one that people mask.
MASKED_BUT_NOT_TABOO = 35
# For a disguised letter that stands for an accented one.
HIDDEN_ACCENT = 8
# Edges grow with the square of the words at a position, so a span has only so many places for words.
WORDS_PER_CHARACTER = 2
SPARE_WORDS = 150
WORTH_OF_A_CHARACTER = 20
# Real attacks stay under these; they bind only on text that is all ambiguity. See `decoder.budget`.
STEPS_PER_PASSAGE = 16000
STEPS_PER_CHARACTER = 12

# In `decoder.walk`.
LONGEST_WORD = 24
# A path ends once even its best word would cost more than an unknown word of its length.
BUDGET = 175
BUDGET_PER_LETTER = 20
# So many of a span's paths go on at each step, the cheapest first.
PATHS_PER_CHARACTER = 2
SPARE_PATHS = 250
# What a letter that may be any counts as, in the budget.
WILDCARD_STEPS = 8
LONGEST_SYMBOL_RUN = 16

# In `decoder.as_typed`.
UNKNOWN_WORD = 52
# An unknown word is rarer than every listed one.
CHEAPEST_UNKNOWN = 220
# For each accent, or letter of another script, in an unknown word.
ODD_LETTER = 40
# For each letter and edge of a word wholly in another script, and if every letter could pass for a Latin one.
OTHER_SCRIPT_LETTER = 20
COULD_PASS = 110
# For reading one look-alike in a tail as its letter.
FOLDING = 15
NUMBER = 32
DIGIT = 15
# No lexicon vouches for a tail, so the gap before it counts this many times.
TAIL_GAP_WEIGHT = 2
# For a word of another language, if it has letters that this one lacks and if it has none.
BORROWING = 45
PLAIN_BORROWING = 75
# For a token that no list has, over its cost by the model of honest text.
ODD_TOKEN = 50
# For a token that honest posts often hold, over its own cost. Many of those are slips.
HABIT = 21

# In `decoder.respelling`.
UNKNOWN_RESPELLED = 42
CHEAPEST_RESPELLED = 190
# Dearer readings are too far-fetched to take without a word to confirm them.
DEAREST_READING = 30
LONGEST_FORM = 8

# In `decoder.gaps`.
# Punctuation in its usual place, against a symbol that is more likely a letter.
PUNCTUATION = 5
EMPHASIS = 35
MISPLACED = 45
SYMBOL = 70
# A tab or a line break alone between two words.
ODD_SPACE = 60

# In `decoder.junctions`.
# For two words with marks but no space between them.
HYPHEN_ONLY = 25
MARKS_ONLY = 60

# In `decoder.search`.
# Of the words for one range, only the best few are worth their edges.
N_BEST = 5
BEAM = 45
WIDEST_MARGIN = 150
# Two words, not both everyday ones, are often an honest coinage: `backfitted`.
EVERYDAY_PART_COST = 90

# In `decoder.writing`.
# A commoner word that starts with a capital look-alike is more likely a poor match than a name.
COMMON_COST = 95
# With fewer repairs, a post's capitals are all there to see, and none is made up.
FEWEST_REPAIRS = 3

# In `decoder.skipping`.
# A capital after a gap most likely starts a word of its own: `Van Zant`, `Jiu-Jitsu`.
CAPITAL_AFTER_GAP = 60
# The most characters that are skipped at once, unless they are one gap.
LONGEST_SKIP = 8
