"""All that the screen knows about a character."""

# The low bits number a word's character, from 1, whatever its case. Between words they are 0.
SYMBOL = (1 << 7) - 1
# The number of the letters that no ordinary word has, and of the characters that need a look anywhere.
STRANGE = SYMBOL

CAPITAL = 1 << 7
SMALL = 1 << 8
SPACE = 1 << 9
OPENER = 1 << 10
CLOSER = 1 << 11  # a space is one too
FILLER = 1 << 12  # in a row after a letter or two, it may be a mask: `f--`, `a!!`
IN_ADDRESS = 1 << 13  # the sign of a mention, a hashtag or a link
ENDS_ADDRESS = 1 << 14  # it may, at least
