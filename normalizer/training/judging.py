"""Trains the judge's network in floating point, and rounds it to the whole numbers that the model runs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from normalizer.build.tables.parameters import Arrays
from normalizer.model.decoder.judge import Network, compressed, with_company
from normalizer.model.tensors.ranges import at, find, spread

# The widths of the hidden layers, and how much of the first a repair shares with its company.
SHAPE = (128, 32, 64)
BATCH = 1024
# A feature that hardly varies in the training set must not be magnified.
LEAST_SPREAD = 8
BIAS_UNIT = Network.WEIGHT_UNIT * Network.VALUE_UNIT


class TrainingSet(NamedTuple):
    """By repair. Those of one company stand together."""

    features: Tensor
    opens_company: Tensor
    is_right: Tensor
    weights: Tensor


def joined(parts: Sequence[TrainingSet]) -> TrainingSet:
    return TrainingSet(*map(torch.cat, zip(*(part for part in parts if len(part.weights)), strict=True)))


def untrained() -> Arrays:
    """Enough to build a model whose judge is then never asked."""
    return {
        f"{name}_{layer}": np.zeros([1, 1], np.int32) for name in ("weights", "biases") for layer in range(3)
    }


class Trainee(nn.Module):
    def __init__(self, means: Tensor, spreads: Tensor, shape: tuple[int, int, int]) -> None:
        super().__init__()
        self.means, self.spreads, (first, second, self.shared) = means, spreads, shape
        self.layers = [
            nn.Linear(len(means), first),
            nn.Linear(first + self.shared, second),
            nn.Linear(second, 1),
        ]
        self.trained = nn.ModuleList(self.layers)

    @classmethod
    def for_training_set(cls, training_set: TrainingSet, shape: tuple[int, int, int] = SHAPE) -> Self:
        sample = compressed(training_set.features[:: len(training_set.features) // 50_000 + 1].long()).float()
        return cls(sample.mean(0).round(), sample.std(0).round().clamp(min=LEAST_SPREAD), shape)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        values = {name: torch.tensor(array).float() for name, array in arrays.items()}
        trainee = cls(values["means"], values["spreads"], SHAPE)
        for number, layer in enumerate(trainee.layers):
            weights, biases = (
                values[f"weights_{number}"] / Network.WEIGHT_UNIT,
                values[f"biases_{number}"] / BIAS_UNIT,
            )
            if number == 0:
                weights /= Network.VALUE_UNIT
                weights, biases = weights * trainee.spreads.unsqueeze(1), biases + trainee.means @ weights
            layer.weight.data, layer.bias.data = weights.t().contiguous(), biases
        return trainee

    def arrays(self) -> Arrays:
        values = {"means": self.means, "spreads": self.spreads}
        for number, layer in enumerate(self.layers):
            weights, biases = layer.weight.data.t().double(), layer.bias.data.double()
            if number == 0:
                weights = (weights / self.spreads.unsqueeze(1) * BIAS_UNIT).round() / BIAS_UNIT
                weights, biases = weights * Network.VALUE_UNIT, biases - self.means.double() @ weights
            values |= {
                f"weights_{number}": weights * Network.WEIGHT_UNIT,
                f"biases_{number}": biases * BIAS_UNIT,
            }
        return {name: value.round().int().contiguous().numpy() for name, value in values.items()}

    def inputs(self, features: Tensor) -> Tensor:
        return torch.cat(
            [
                (compressed(part.long()).float() - self.means) / self.spreads
                for part in torch.split(features, 50_000)
            ]
        )

    def forward(self, inputs: Tensor, companies: Tensor) -> Tensor:
        hidden = with_company(self.layers[0](inputs).relu(), companies, self.shared)
        logits: Tensor = self.layers[2](self.layers[1](hidden).relu())
        return logits.view(-1)

    @torch.no_grad()
    def logits(self, training_set: TrainingSet) -> Tensor:
        return self.forward(self.inputs(training_set.features), training_set.opens_company.cumsum(0))

    def learn(
        self, training_set: TrainingSet, epochs: int, rate: float, decay: float, dropout: float = 0
    ) -> None:
        """`is_right` may hold chances too."""
        features, opens_company, is_right, weights = training_set
        inputs, weights, firsts = self.inputs(features), weights / weights.mean(), find(opens_company)
        sizes = firsts.diff(append=torch.tensor([len(inputs)]))
        steps = epochs * -(-len(inputs) // BATCH)
        optimizer = torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps + 1, pct_start=0.15)
        # Drawing a mask for each step would take longer than the step.
        masks = nn.functional.dropout(torch.ones([16 * BATCH, inputs.size(1)]), dropout)
        for _ in range(epochs):
            order = torch.randperm(len(firsts))
            shuffled = torch.stack(spread(at(firsts, order), at(sizes, order)))
            for companies, rows in torch.split(shuffled, BATCH, 1):
                optimizer.zero_grad()
                first = int(torch.randint(15 * BATCH, []))
                logits = self(
                    at(inputs, rows).mul_(masks[first : first + len(rows)]), companies - companies[0]
                )
                loss = nn.functional.binary_cross_entropy_with_logits(logits, is_right[rows], weights[rows])
                torch.autograd.backward(loss)
                optimizer.step()
                schedule.step()
