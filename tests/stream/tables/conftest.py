import pytest

from stream.commands.support import options
from tests.support.events import ToyModel


@pytest.fixture(autouse=True)
def toy_model(monkeypatch):
    monkeypatch.setattr(options, "load_normalizer", lambda *_: ToyModel())
