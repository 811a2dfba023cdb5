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
        # Its bit among the model's `switches`. The pipeline hands these out.
        self.switch = 0
