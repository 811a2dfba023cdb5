"""Loads the table of parameters."""

import json
from importlib.resources import files
from typing import get_type_hints

from normalizer.model.parameters import Parameters


def shipped_parameters() -> Parameters:
    sections = json.loads((files("normalizer.tables") / "data" / "parameters.json").read_bytes())
    return Parameters(**{name: kind(**sections[name]) for name, kind in get_type_hints(Parameters).items()})
