"""The Python face of the model: strings in, results out."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from normalizer import model_file
from normalizer.cache import default_model
from normalizer.catalog import DEFAULT_MAX_LENGTH, PROFILES, STANDARD_ONLY, check_profile, mask_of, names_in
from normalizer.edits import EditLog
from normalizer.errors import OptionError
from normalizer.result import Result

# A larger call is no faster a post, and needs more memory.
CHARACTERS_PER_CALL = 1_000_000
# A call needs over 100 bytes a character, so it takes only a share of the input, but at least this much.
CALLS_PER_INPUT = 4
CHARACTERS_PER_SMALL_CALL = 200_000
# On less text, the screen's fixed cost is more than it saves.
FEWEST_SCREENED_CHARACTERS = 50_000
# Just under the most that glibc will learn.
LARGEST_REUSED_BYTES = 31 << 20


class Normalizer:
    """Safe to share between threads. A call releases the GIL while the model runs."""

    def __init__(self, module: Any, model_id: str) -> None:
        self._module = module
        self.model_id = model_id

    @classmethod
    def load(
        cls,
        path: Path | str | None = None,
        *,
        profile: str | None = None,
        disable: Iterable[str] = (),
        enable: Iterable[str] = (),
        max_length: int = DEFAULT_MAX_LENGTH,
    ) -> Self:
        """Loads a model file, or the default model, which is built on first use.

        `profile` defaults to the file's own. `disable` and `enable` take names of defenses.
        """
        disabled, enabled = mask_of(_names(disable)), mask_of(_names(enable))
        if profile is not None:
            check_profile(profile)
        if max_length < 1:
            raise OptionError(f"max_length must be at least 1, not {max_length}")
        module, metadata = model_file.load(default_model() if path is None else Path(path))
        profile = profile or check_profile(metadata.profile)
        if profile == "paper" and (unavailable := names_in(enabled & mask_of(STANDARD_ONLY))):
            raise OptionError(
                f"the profile paper cannot run {', '.join(unavailable)}; use the profile standard"
            )
        module.enabled = (mask_of(PROFILES[profile]) | enabled) & ~disabled
        module.is_paper = profile == "paper"
        module.max_length = max_length
        _keep_freed_memory()
        return cls(module, metadata.model_id)

    def __call__(self, texts: Iterable[str]) -> list[Result]:
        """One result for each text. Many texts in one call cost far less each than one."""
        texts = texts if isinstance(texts, str | list) else list(texts)
        changes = self.changes(texts)
        with _no_collections():
            results = list(map(Result, texts))
        for index, result in changes.items():
            results[index] = result
        return results

    def changes(self, texts: Sequence[str]) -> dict[int, Result]:
        """The results of only those texts that changed or were too long, by index."""
        if isinstance(texts, str):
            raise TypeError("pass a list of texts, not one string")
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        limit = min(
            CHARACTERS_PER_CALL, max(CHARACTERS_PER_SMALL_CALL, int(lengths.sum()) // CALLS_PER_INPUT)
        )
        changes: dict[int, Result] = {}
        # The optimizing executor takes seconds over the first calls and gains nothing here.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            doubtful = self._screen(texts, lengths, limit)
            lengths = lengths[doubtful]
            for start, end in _calls(lengths, limit):
                indexes = doubtful[start:end].tolist()
                found = self._run([texts[index] for index in indexes], lengths[start:end])
                changes.update((indexes[post], result) for post, result in found)
        return changes

    def _screen(self, texts: Sequence[str], lengths: NDArray[np.int64], limit: int) -> NDArray[np.int64]:
        """The indexes of the texts that may change."""
        may_change = np.ones(len(texts), bool)
        # A model file need not have a screen.
        if lengths.sum() >= FEWEST_SCREENED_CHARACTERS and hasattr(self._module, "may_change"):
            for start, end in _calls(lengths, limit):
                verdicts = self._module.may_change(*_flat(texts[start:end], lengths[start:end]))
                may_change[start:end] = verdicts.numpy()
        return np.flatnonzero(may_change)

    def _run(self, texts: Sequence[str], lengths: NDArray[np.int64]) -> Iterator[tuple[int, Result]]:
        outputs = self._module.changes(*_flat(texts, lengths))
        posts, new_lengths, defenses, is_too_long, new_codes, origins, edit_rows = outputs

        joined = new_codes.numpy().tobytes().decode("utf-32-le", "surrogatepass")
        log = EditLog(origins, edit_rows)
        offset = 0
        for post, length, mask, too_long in zip(
            posts.tolist(), new_lengths.tolist(), defenses.tolist(), is_too_long.tolist(), strict=True
        ):
            text = joined[offset : offset + length]
            if text != texts[post]:
                yield (
                    post,
                    Result(text, names_in(mask), too_long, partial(log.edits, post, text, offset)),
                )
            elif too_long:
                yield post, Result(text, too_long=True)
            offset += length


def _flat(texts: Sequence[str], lengths: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
    # numpy keeps a string as its code points, and an empty one as one zero.
    code_points = np.array(["".join(texts)]).view(np.int32)[: lengths.sum()]
    return torch.from_numpy(code_points), torch.from_numpy(lengths)


@contextmanager
def _no_collections() -> Iterator[None]:
    """Making many objects sets off a search of the whole heap for cycles, of which results have none."""
    # The pause may be another thread's, which can end at any moment, so it is left alone.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the system at once, and faulting them in again is a third of a call.

    It stops doing so for blocks up to the size of the largest that it has freed, so free a large one.
    The block is never touched, and other allocators lose nothing.
    """
    np.empty(LARGEST_REUSED_BYTES, np.uint8)


def _names(names: Iterable[str]) -> Iterable[str]:
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names


def _calls(lengths: NDArray[np.int64], limit: int) -> Iterator[tuple[int, int]]:
    """Ranges of texts of about equal size, none much over `limit` characters."""
    if not len(lengths):
        return
    totals = np.cumsum(lengths + 1)
    calls = -(-int(totals[-1]) // limit)
    cuts = np.searchsorted(totals, np.arange(1, calls) * int(totals[-1]) // calls, side="right")
    edges = sorted({0, *cuts.tolist(), len(lengths)})
    yield from pairwise(edges)
