"""What a run of letters can be in an address. These are the bits of `Lexicon.address_parts`."""

WEB_PREFIX = 1 << 0
ENDING = 1 << 1  # of a domain or a file's name
TAG = 1 << 2
