"""Scales the judge's log odds so that a confidence is a chance. The same repairs pass even odds as before."""

from collections.abc import Sequence

import torch
from torch import nn

from normalizer.training.examples import TrainingPost
from normalizer.training.judging import Trainee, TrainingSet
from normalizer.training.workbench import Graded

# A confidence is a chance where this share of the posts is attacked.
ATTACKED_SHARE = 0.1
SCALES = torch.arange(20, 151) / 100


def as_traffic(graded: Graded, examples: Sequence[TrainingPost]) -> TrainingSet:
    """The repairs, weighted as among real posts of which `ATTACKED_SHARE` are attacked."""
    is_real = torch.tensor([example.is_real for example in examples])
    is_attacked = torch.tensor([example.typed != example.clean for example in examples])
    weights = (
        is_real + is_attacked * ATTACKED_SHARE / (1 - ATTACKED_SHARE) * is_real.sum() / is_attacked.sum()
    )
    return graded.training_set(examples)._replace(weights=weights[graded.examples])


def calibrate(trainee: Trainee, traffic: TrainingSet) -> None:
    """By the likelihood of the repairs that would be made."""
    logits = trainee.logits(traffic)
    weights, loss = traffic.weights * (logits > 0), nn.functional.binary_cross_entropy_with_logits
    losses = torch.stack([loss(scale * logits, traffic.is_right, weights) for scale in SCALES])
    for parameter in trainee.layers[-1].parameters():
        parameter.data.mul_(SCALES[losses.argmin()])
