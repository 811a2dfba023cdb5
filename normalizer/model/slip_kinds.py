"""The layout of a value in the index of remainders: a word, and then what it lost."""

WORD = (1 << 21) - 1
KIND_BIT, LETTER_BIT, OFFSET_BIT = 21, 23, 31

# Kind 0 is the whole word.
LETTER, VOWEL, DOUBLE = 1, 2, 3
