"""Builds a model's tables in parts, and keeps each slow part under a digest of its inputs and its code."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import torch
from filelock import FileLock

from normalizer import languages
from normalizer.digests import PACKAGE, cache_folder, code_of, digest_of
from normalizer.lexicon.word_tables import WordTables
from normalizer.lists import Lists
from normalizer.model.character_tables import CharacterTables
from normalizer.model.syllable_tables import SyllableTables
from normalizer.model.tables import Tables
from normalizer.placing import OutputError, put_in_place
from normalizer.tables.character_tables import character_tables
from normalizer.tables.honest import honest_model
from normalizer.tables.lexicon import word_tables
from normalizer.tables.own_lists import with_lists
from normalizer.tables.parameters import Fitted, doubts_of, judgement_of
from normalizer.tables.syllables.building import syllable_tables
from normalizer.tables.syllables.judge import shipped_judge
from normalizer.tables.syllables.words import own_words
from normalizer.tables.token_patterns import recognizer
from normalizer.tables.vocabularies import vocabulary_of
from normalizer.tables.vocabulary import Vocabulary
from normalizer.tables.word_list import WordList

Part = TypeVar("Part")


def tables_of(codes: Sequence[str], fitted: Fitted, lists: Lists) -> Tables:
    words, syllables = _word_tables(languages.alphabetic(codes)), _syllable_tables(codes)
    alphabet, lexicon, term_lists = with_lists(words.alphabet, words.lexicon, words.term_lists, lists)
    return Tables(
        characters=_character_tables(),
        recognizer=_cached("recognizer", code_of("tables.token_patterns"), recognizer),
        alphabet=alphabet,
        lexicon=lexicon,
        term_lists=term_lists,
        letter_models=words.letter_models,
        digit_names=words.digit_names,
        syllables=syllables,
        own_syllables=own_words(syllables, term_lists, lists),
        costs=fitted.costs,
        doubts=doubts_of(fitted.doubts),
        honest=honest_model(fitted.honest),
        judge=judgement_of(fitted.judge),
        spotter=judgement_of(fitted.spotter),
        syllable_judge=shipped_judge(),
    )


def word_list(codes: Sequence[str]) -> WordList:
    return WordList([_vocabulary(code) for code in codes])


def _character_tables() -> CharacterTables:
    return _cached("characters", [*code_of("tables.character_tables"), *_data_files()], character_tables)


def _vocabulary(code: str) -> Vocabulary:
    files = [*code_of("tables.vocabularies"), *_data_files("slang.txt"), *_language_files(f"{code}.*")]
    return _cached(f"vocabulary-{code}", files, lambda: vocabulary_of(code))


def _word_tables(codes: Sequence[str]) -> WordTables:
    # The languages that a model leaves out still help it to tell its own.
    files = [*code_of("tables.lexicon", "tables.vocabularies"), *_data_files(), *_language_files("*.*")]
    return _cached("words", files, lambda: word_tables(word_list(codes)), *codes)


def _syllable_tables(codes: Sequence[str]) -> SyllableTables:
    chosen = [code for code in languages.syllabic_codes() if code in codes]
    data = sorted(languages.SYLLABLE_FOLDER.glob("??.*"))
    return _cached(
        "syllables", [*code_of("tables.syllables.building"), *data], lambda: syllable_tables(chosen), *chosen
    )


def _data_files(pattern: str = "*.txt") -> list[Path]:
    return sorted((PACKAGE / "tables" / "data").glob(pattern))


def _language_files(pattern: str) -> list[Path]:
    return sorted(languages.FOLDER.glob(pattern))


def _cached(name: str, files: Iterable[Path], make: Callable[[], Part], *inputs: str) -> Part:
    path = cache_folder() / "parts" / f"{name}-{digest_of(files, *inputs)}.zip"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Builds that start together wait for one to make the part.
        lock = FileLock(path.with_suffix(".lock")).acquire()
    except OSError:
        return make()
    with lock:
        if _is_whole(path):
            # The cache is as trusted as the default model beside it, which is code too.
            stored: Part = torch.load(path, weights_only=False)
            return stored
        part = make()
        # Without room for it, the next build is only slower.
        with suppress(OSError, OutputError, RuntimeError), put_in_place(path) as file:
            torch.save(part, file)
        return part


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile, EOFError, NotImplementedError, ValueError):
        return False
