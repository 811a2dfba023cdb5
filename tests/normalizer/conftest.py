import pytest
import torch

from normalizer import Normalizer

# As the worker does: more threads only wait for each other on tensors this small.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def standard():
    return Normalizer.load()


@pytest.fixture(scope="session")
def paper():
    return Normalizer.load(profile="paper")


@pytest.fixture(scope="session")
def with_emoji_words():
    return Normalizer.load(enable=["emoji_words"])
