"""What the model knows about single characters."""

from typing import NamedTuple

from torch import Tensor


class Alphabet(NamedTuple):
    # By code point. `letters` numbers those of all languages from 1, and is 0 for any other character.
    flags: Tensor
    folded: Tensor  # lower case, and one apostrophe for all
    word_codes: Tensor  # folded, and 0 for what is no part of a word
    letters: Tensor
    nearest_letters: Tensor  # the likeliest of a to z and the apostrophe that it is or stands for
    # By letter from a to z, and the apostrophe.
    lower_codes: Tensor
    upper_codes: Tensor
