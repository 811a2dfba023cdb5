"""Refuses weights that were trained on other features than the code gives."""

import copy
import json
from functools import partial
from typing import Any

import torch

from normalizer.catalog import DEFAULT_PROFILE, PROFILES, mask_of
from normalizer.decoder.columns import Columns
from normalizer.errors import ModelError
from normalizer.model.tables import Tables
from normalizer.pipeline import TextNormalizer


class _Seen(Exception):
    """Ends the run before the network is asked."""


def feature_names(module: TextNormalizer) -> dict[str, list[str]]:
    """Of the judge and the spotter, as they are seen when a spelled-out term is read."""
    term = next(
        term for each in json.loads(module.term_lists) for term in each if len(term) > 4 and term.isalpha()
    )
    text = torch.tensor(list(map(ord, ".".join(term))), dtype=torch.int32), torch.tensor([2 * len(term) - 1])
    probe = copy.copy(module)
    probe.profile, probe.enabled = DEFAULT_PROFILE, mask_of(PROFILES[DEFAULT_PROFILE])
    runs = {
        "judge": (module.decoder.judge.features, lambda: probe.changes(*text)),
        "spotter": (module.spotter.features, lambda: probe.suspicions(*text, False, 0)),
    }

    # A model may have no language that is written in syllables.
    for word in [
        each for each, _ in json.loads(module.syllables.tables.words.terms).values() if len(each) == 2
    ][:1]:
        parted = torch.tensor(list(map(ord, "@@".join(word))), dtype=torch.int32), torch.tensor([4])
        runs["syllable_judge"] = (module.syllables.features, partial(probe.changes, *parted))

    def stop(_: object, arguments: Any, columns: Columns) -> None:
        raise _Seen(" ".join(columns.names).split())

    names = {}
    for name, (features, run) in runs.items():
        try:
            with features.register_forward_hook(stop):
                run()  # type: ignore[no-untyped-call]
        except _Seen as seen:
            [names[name]] = seen.args
    return names


def checked_module(tables: Tables, profile: str) -> TextNormalizer:
    module = TextNormalizer(tables, profile)
    for name, given in feature_names(module).items():
        if (stored := getattr(tables, name).features.split()) != given:
            odd = sorted(set(stored) ^ set(given)) or ["their order"]
            raise ModelError(
                f"the {name} was fitted on other features than this release has ({odd[0]}); fit again"
            )
    return module
