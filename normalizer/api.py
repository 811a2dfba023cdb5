"""The Python face of the model: strings in, results out."""

import copy
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from normalizer import model_file, torchscript
from normalizer.cache import default_model
from normalizer.catalog import DEFAULT_MAX_LENGTH, PROFILES, STANDARD_ONLY, check_profile, mask_of, names_in
from normalizer.deceptions import deceptions_in
from normalizer.edits import EditLog
from normalizer.errors import ModelError, OptionError
from normalizer.languages import FIRST_LANGUAGE, language
from normalizer.lexicon.lexicon import Lexicon
from normalizer.lists import read_folder
from normalizer.matches import LEAST_SUSPICION, Matches, Suspicion, Word, syllable_match
from normalizer.model.flat import named
from normalizer.model.syllable_tables import SyllableTables, Words
from normalizer.recipe import id_of, id_with_lists
from normalizer.result import Match, Result, Revealed, Signals
from normalizer.signals import revealed, sightings, signals_of
from normalizer.tables.own_lists import with_lists
from normalizer.tables.syllables.words import own_words
from normalizer.term_lists import TermLists
from normalizer.text.alphabet import Alphabet

# A larger call is no faster a post, and needs more memory.
CHARACTERS_PER_CALL = 1_000_000
# A call needs over 100 bytes a character, so it takes only a share of the input, but at least this much.
CALLS_PER_INPUT = 4
CHARACTERS_PER_SMALL_CALL = 500_000
# A text may be in any language that fits it nearly as well as the best: as well but for two foreign words.
LANGUAGE_MARGIN = 90
MOST_EDITS_READ_TWICE = 3
# From Thai on, but for the blocks of punctuation and emoji.
MAY_BE_SYLLABLE = re.compile(
    "[\u0e00-\u1fff\u2e80-\ufdff\ufe10-\U0001efff\U0001f200-\U0001f2ff\U00020000-\U0003ffff]"
)
IMPORTING_PROCESS = os.getpid()


class Source(NamedTuple):
    """Where a loaded model came from."""

    path: Path | None
    options: tuple[tuple[str, Any], ...]
    metadata: model_file.Metadata
    module: Any  # without the lists of a folder
    settings: list[object]  # those that are not the file's own


class Normalizer:
    """Safe to share between threads. A call releases the GIL while the model runs."""

    def __init__(self, module: Any, model_id: str) -> None:
        self._module = module
        self.model_id = model_id
        self._source: Source | None = None

    @classmethod
    def load(
        cls,
        path: Path | str | None = None,
        *,
        profile: str | None = None,
        disable: Iterable[str] = (),
        enable: Iterable[str] = (),
        max_length: int = DEFAULT_MAX_LENGTH,
        min_confidence: float | None = None,
        lists: Path | str | None = None,
    ) -> Self:
        """Loads a model file, or the default model, which is built on first use.

        `profile` defaults to the file's own. `disable` and `enable` take names of defenses.
        Repairs below `min_confidence` are not made; it defaults to the file's own too.
        `lists` is a folder, as for `with_lists`.
        """
        disabled, enabled = mask_of(_names(disable)), mask_of(_names(enable))
        if profile is not None:
            check_profile(profile)
        if max_length < 1:
            raise OptionError(f"max_length must be at least 1, not {max_length}")
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise OptionError(f"min_confidence must be from 0 to 1, not {min_confidence}")
        module, metadata = model_file.load(default_model() if path is None else Path(path))
        profile = profile or check_profile(metadata.profile)
        if profile == "paper" and (unavailable := names_in(enabled & mask_of(STANDARD_ONLY))):
            raise OptionError(
                f"the profile paper cannot run {', '.join(unavailable)}; use the profile standard"
            )
        own_settings = [
            metadata.profile,
            module.enabled,
            module.max_length,
            getattr(module, "min_confidence", None),
        ]
        module.enabled = (mask_of(PROFILES[profile]) | enabled) & ~disabled
        if hasattr(module, "profile"):
            module.profile = profile
        else:  # files from before profiles were lists of defenses
            module.is_paper = profile == "paper"
        module.max_length = max_length
        if min_confidence is not None:
            if not hasattr(module, "min_confidence"):
                raise OptionError(f"{path} has no judge, so it cannot apply min_confidence; build it again")
            module.min_confidence = float(min_confidence)
        settings = [profile, module.enabled, max_length, getattr(module, "min_confidence", None)]
        options = {
            "profile": profile,
            "disable": names_in(disabled),
            "enable": names_in(enabled),
            "max_length": max_length,
            "min_confidence": min_confidence,
        }
        source = Source(
            None if path is None else Path(path).absolute(),
            tuple(options.items()),
            metadata,
            module,
            [] if settings == own_settings else settings,
        )
        loaded = cls._of(source, module, metadata.model_id)
        return loaded if lists is None else loaded.with_lists(lists)

    def with_lists(self, folder: Path | str) -> Self:
        """This model with the folder's lists on top of those that it was built with. It shares its tables."""
        if (source := self._source) is None:
            raise TypeError("only a Normalizer that came from Normalizer.load takes lists")
        _, _, base_id, recipe = source.metadata
        if base_id is None or recipe is None:
            raise ModelError(
                f"{source.path} is too old for a folder of lists; build it again with "
                "`atn build --output FILE` and the flags that it was built with"
            )
        lists = recipe.lists | read_folder(Path(folder))
        module = copy.copy(source.module)
        module.alphabet, module.lexicon, module.term_lists = with_lists(
            named(Alphabet, module.alphabet), named(Lexicon, module.lexicon), module.term_lists, lists
        )
        module.own_syllables = own_words(
            named(SyllableTables, module.syllables.tables), module.term_lists, lists
        )
        options = tuple((dict(source.options) | {"lists": Path(folder).absolute()}).items())
        return self._of(source._replace(options=options), module, id_with_lists(base_id, lists))

    @classmethod
    def _of(cls, source: Source, module: Any, file_id: str) -> Self:
        made = cls(module, id_of(file_id, source.settings) if source.settings else file_id)
        made._source = source
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's path, id and options, not its tables."""
        if self._source is None:
            raise TypeError("only a Normalizer that came from Normalizer.load can be pickled")
        return _load_again, (type(self), self.model_id, self._source.path, self._source.options)

    def __call__(self, texts: Iterable[str]) -> list[Result]:
        """One result for each text. Many texts in one call cost far less each than one."""
        texts = _listed(texts)
        changes = self.changes(texts)
        results = list(map(Result, texts))
        for index, result in changes.items():
            results[index] = result
        return results

    def changes(self, texts: Sequence[str], *, names: bool = False) -> dict[int, Result]:
        """The results of only those texts that changed or were too long, by index.

        User names, which `names` says these are, get only the repairs of characters.
        """
        texts = _listed(texts)
        run = self._method("character_changes") if names else self._module.changes
        return {
            first + post: result
            for first, outputs in _in_calls(run, texts)
            for post, result in _results(outputs, texts, first)
        }

    def signals(self, texts: Sequence[str], results: Mapping[int, Result] | None = None) -> list[Signals]:
        """One for each text. Pass what `changes(texts)` returned, if you have it, to save a second run."""
        texts = _listed(texts)
        results = self.changes(texts) if results is None else results
        seen = [
            (index, each)
            for index, result in results.items()
            for each in sightings(self._terms, texts[index], result)
        ]
        terms = defaultdict(list)
        for (index, sighting), languages in zip(
            seen, self._languages([each.context for _, each in seen]), strict=True
        ):
            if term := revealed(self._terms, sighting, languages):
                terms[index].append(term)
        for index, matches in self._syllable_matches(texts, results, results).items():
            more = (Revealed(*match[:4]) for match in matches if match.how == "repaired")
            terms[index] = sorted({*terms[index], *more}, key=attrgetter("start", "end", "term"))
        signals = [Signals()] * len(texts)
        for index, result in results.items():
            signals[index] = signals_of(result, terms[index])
        return signals

    def matches(
        self, texts: Sequence[str], results: Mapping[int, Result] | None = None, *, names: bool = False
    ) -> list[tuple[Match, ...]]:
        """For each text, every listed term in it, in order. `results` are as for `signals`."""
        texts, plain_terms = _listed(texts), self._method("plain_terms")
        results = self.changes(texts, names=names) if results is None else results
        readings, changed = list(texts), list(results)
        for index, result in results.items():
            readings[index] = result.text
        words = [
            Word(first + post, *rest)
            for first, outputs in _in_calls(plain_terms, [*texts, *(readings[index] for index in changed)])
            for post, *rest in zip(*(column.tolist() for column in outputs), strict=True)
        ]
        found = Matches(self._terms, texts, results)
        found.add_plain(word for word in words if word.post < len(texts))
        found.add_repaired(
            word._replace(post=changed[word.post - len(texts)]) for word in words if word.post >= len(texts)
        )
        # A wrong repair must not cover a term either. A post with many repairs has been read well enough.
        again = [index for index in changed if 0 < len(results[index].edits) <= MOST_EDITS_READ_TWICE]
        suspicions = list(self._suspicions([*readings, *(texts[index] for index in again)], names))
        found.add_suspected(
            [
                found.as_typed(each)
                if each.post < len(texts)
                else each._replace(post=again[each.post - len(texts)])
                for each in suspicions
            ]
        )
        for index, more in self._syllable_matches(texts, range(len(texts)), results).items():
            found.add_unless_found(index, more)
        for index, deceptions in deceptions_in(texts).items():
            found.by_post[index] += deceptions
        matches: list[tuple[Match, ...]] = [()] * len(texts)
        for index, own in found.by_post.items():
            matches[index] = tuple(sorted(own, key=attrgetter("start", "end")))
        return matches

    def _syllable_matches(
        self, texts: Sequence[str], indexes: Iterable[int], results: Mapping[int, Result]
    ) -> dict[int, list[Match]]:
        chosen = [
            index for index in indexes if not texts[index].isascii() and MAY_BE_SYLLABLE.search(texts[index])
        ]
        found = defaultdict(list)
        if chosen and hasattr(self._module, "syllable_terms"):
            for first, (posts, columns) in _in_calls(
                self._module.syllable_terms, [texts[index] for index in chosen], LEAST_SUSPICION
            ):
                for post, start, end, term, confidence, is_sure in zip(
                    *(column.tolist() for column in (posts, *columns)), strict=True
                ):
                    index, listed = chosen[first + post], self._syllable_terms[term]
                    found[index].append(
                        syllable_match(listed, start, end, confidence, is_sure, results.get(index))
                    )
        return found

    @cached_property
    def _syllable_terms(self) -> dict[int, list[str]]:
        listed, own = (
            named(SyllableTables, self._module.syllables.tables).words,
            named(Words, self._module.own_syllables),
        )
        return {
            sign * int(number): term
            for sign, words in ((1, listed), (-1, own))
            for number, term in json.loads(words.terms).items()
        }

    def _suspicions(self, texts: list[str], names: bool) -> Iterator[Suspicion]:
        for first, (*columns, lengths, codes) in _in_calls(
            self._module.suspicions, texts, names, LEAST_SUSPICION
        ):
            spelled, edges = _text(codes), pairwise([0, *lengths.cumsum(0).tolist()])
            for post, *rest, (start, end) in zip(
                *(column.tolist() for column in columns), edges, strict=True
            ):
                yield Suspicion._make([first + post, *rest, spelled[start:end]])

    def _method(self, name: str) -> Any:
        if not hasattr(self._module, name):
            raise ModelError(
                f"model {self.model_id} is too old for matches and user names; build it again with "
                "`atn build --output FILE` and the flags that it was built with"
            )
        return getattr(self._module, name)

    @cached_property
    def _terms(self) -> TermLists:
        if hasattr(self._module, "term_lists"):
            return TermLists(self._module.term_lists)
        # A file without lists repairs English alone.
        listed = language(FIRST_LANGUAGE).terms
        return TermLists(
            json.dumps([{}, {term: category for category, terms in listed.items() for term in terms.split()}])
        )

    def _languages(self, texts: list[str]) -> list[list[int]]:
        """The model's languages that each text may be in, likeliest first."""
        if not texts or not hasattr(self._module, "languages"):
            return [[] for _ in texts]
        with _running():
            costs, order = self._module.languages(*_flat(texts, _lengths(texts))).sort(dim=1, stable=True)
        counts = (costs <= LANGUAGE_MARGIN).sum(1).tolist()
        return [languages[:count] for languages, count in zip(order.tolist(), counts, strict=True)]


def _listed(texts: Iterable[str]) -> Sequence[str]:
    # A pandas Series would be indexed by its labels.
    return texts if isinstance(texts, str | list) else list(texts)


def _in_calls(run: Any, texts: Sequence[str], *arguments: Any) -> Iterator[tuple[int, Any]]:
    """The index of each call's first text, and what it returns."""
    lengths = _lengths(texts)
    limit = min(CHARACTERS_PER_CALL, max(CHARACTERS_PER_SMALL_CALL, int(lengths.sum()) // CALLS_PER_INPUT))
    for start, end in _calls(lengths, limit):
        with _running():
            outputs = run(*_flat(texts[start:end], lengths[start:end]), *arguments)
        yield start, outputs


def _text(code_points: Tensor) -> str:
    return code_points.numpy().tobytes().decode("utf-32-le", "surrogatepass")


def _results(outputs: Any, texts: Sequence[str], first: int) -> Iterator[tuple[int, Result]]:
    posts, new_lengths, defenses, is_too_long, new_codes, origins, edit_rows = outputs

    joined = _text(new_codes)
    log = EditLog(origins, edit_rows)
    offset = 0
    for post, length, mask, too_long in zip(
        posts.tolist(), new_lengths.tolist(), defenses.tolist(), is_too_long.tolist(), strict=True
    ):
        text = joined[offset : offset + length]
        if text != texts[first + post]:
            yield (
                post,
                Result(
                    text,
                    names_in(mask),
                    too_long,
                    partial(log.edits, post, text, offset),
                    partial(log.confidences, post),
                ),
            )
        elif too_long:
            yield post, Result(text, too_long=True)
        offset += length


def _flat(texts: Sequence[str], lengths: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
    # numpy keeps a string as its code points, and an empty one as one zero.
    code_points = np.array(["".join(texts)]).view(np.int32)[: lengths.sum()]
    return torch.from_numpy(code_points), torch.from_numpy(lengths)


def _lengths(texts: Sequence[str]) -> NDArray[np.int64]:
    if isinstance(texts, str):
        raise TypeError("pass a list of texts, not one string")
    try:
        return np.fromiter(map(str.__len__, texts), np.int64, len(texts))
    except TypeError:
        index, item = next((index, item) for index, item in enumerate(texts) if not isinstance(item, str))
        found = repr(item) if item is None or isinstance(item, float) else f"of type {type(item).__name__}"
        raise TypeError(f"the text at index {index} is {found}, not a string") from None


# A pool unpickles its function for every task, and a load takes a second.
@lru_cache(maxsize=2)
def _load_again(
    kind: type[Normalizer], model_id: str, path: Path | None, options: tuple[tuple[str, Any], ...]
) -> Normalizer:
    loaded = kind.load(path, **dict(options))
    if loaded.model_id != model_id:
        raise ModelError(
            f"{path or 'the default model'} is now model {loaded.model_id}, but {model_id} was pickled; "
            "give every machine the same model file"
        )
    return loaded


@contextmanager
def _running() -> Iterator[None]:
    # A forked child lacks its parent's OpenMP threads, and would wait for them for ever.
    threads = torch.get_num_threads() if os.getpid() != IMPORTING_PROCESS else 1
    if threads > 1:
        torch.set_num_threads(1)
    try:
        with torch.inference_mode(), torchscript.unoptimized():
            yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)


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
