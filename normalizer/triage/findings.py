"""What triage tells the decoder."""

from typing import NamedTuple

from torch import Tensor

from normalizer.tensors.ranges import nothing

# The columns of `Findings.surroundings`. The last says how much better a language that the model lacks fits.
SURROUNDINGS = "tokens was_disguised suspects terms habits common_words shields unlisted_fit"


class Findings(NamedTuple):
    # By span.
    starts: Tensor
    ends: Tensor
    passages: Tensor
    # By passage.
    languages: Tensor  # the three that compete; all but the first may be -1
    priors: Tensor  # what the text around the spans says against each
    surroundings: Tensor


def no_findings() -> Findings:
    none = nothing()
    return Findings(none, none, none, none, none, none)
