"""Special word numbers, and the traits that a word of the lexicon can have."""

UNKNOWN = 0
NUMBER = 1
# These three attach to the word before them.
TAIL = 2  # more letters of a word that the lexicon lacks
NUMBER_TAIL = 3
POSSESSIVE = 4
FIRST_ORDINARY = 5

SENSITIVE = 1 << 0  # a likely target of disguise
TABOO = 1 << 1  # sensitive, and what people mean when they mask a word
ESTABLISHED = 1 << 2  # a dictionary word, a name or slang; the rest of the lexicon includes common slips
STANDALONE = 1 << 3  # may be cut out of a run of letters
KEPT = 1 << 4  # the operator wants it left as typed
FOREIGN = 1 << 5  # far more common in another language
NAMELIKE = 1 << 6  # not in the dictionary of common words

# Pair costs are stored above this, as a hash table's values are positive.
PAIR_OFFSET = 1000
