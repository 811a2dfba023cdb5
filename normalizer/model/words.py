"""Special word numbers, and the traits that a word of the lexicon can have."""

UNKNOWN = 0
NUMBER = 1
# These three attach to the word before them.
TAIL = 2  # more letters of a word that the lexicon lacks
NUMBER_TAIL = TAIL + 1
POSSESSIVE = 4
FIRST_ORDINARY = 5

SENSITIVE = 1 << 0  # a likely target of disguise
TABOO = 1 << 1  # sensitive, and what people mean when they mask a word
ESTABLISHED = 1 << 2  # a dictionary word, a name or slang; the rest of the lexicon includes common slips
STANDALONE = 1 << 3  # may be cut out of a run of letters
KEPT = 1 << 4  # the operator wants it left as typed
FOREIGN = 1 << 5  # far more common in another language
NAMELIKE = 1 << 6  # not in the dictionary of common words
ACCENTED = 1 << 7  # has a letter outside the alphabet
CLITIC = 1 << 8  # what follows the apostrophe of a contraction
MERE_SLIP = 1 << 9  # listed, and near an ordinary word: no sign of attack on its own
NAME = 1 << 10  # in a list of names, and not in the dictionary
