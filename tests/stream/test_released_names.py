"""Code that imports a released function or class keeps working, wherever that has moved."""

from importlib import import_module
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("released_names.txt").read_text().splitlines()
RELEASED = {module: names for module, *names in (line.split() for line in LINES if line[0] != "#")}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_name_is_still_where_it_was(module):
    assert [name for name in RELEASED[module] if not hasattr(import_module(module), name)] == []
