"""What all defenses share."""

from torch import nn

from normalizer.catalog import mask_of


class Defense(nn.Module):
    """`__init__` runs when a model is built and makes the defense's tables; `forward` is scripted.

    Thresholds are `Final` class attributes, because TorchScript cannot read a file's globals.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self.bit = mask_of([name])


class WordDefense(Defense):
    """Proposes readings to the decoder.

    `doubt` is what a word pays for using the defense in a post that shows no other sign of attack.
    """

    def __init__(self, name: str, doubt: int) -> None:
        super().__init__(name)
        self.doubt = doubt
