"""The kinds of key in a shelf's index of guesses, and the layout of their values."""

# Each is added to its keys.
REMAINDER = 0  # a word less one letter, or whole
ANAGRAM = 0x3C6EF372FE94F82B
SOUND = 0x254FF53A5F1D36F1
SHORT_MASK = 0x510E527FADE682D1  # a taboo term with two letters under one asterisk

# A value is a word. A remainder's also says what the word lost.
WORD = (1 << 22) - 1
LOSS_BIT, LETTER_BIT, OFFSET_BIT = 22, 24, 32
# Loss 0 is the whole word.
LETTER, VOWEL, DOUBLE = 1, 2, 3
