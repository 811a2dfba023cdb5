"""The languages that a model can repair. Each is one file in `tables/data/languages/`."""

import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from normalizer.errors import OptionError

FOLDER = Path(__file__).parent / "tables" / "data" / "languages"
# A post that could be in any language is taken to be in a model's first one.
FIRST_LANGUAGE = "en"


@dataclass(frozen=True, eq=False)
class Language:
    """The keys of a language's file, which docs/languages.md describes. Lists are parted by spaces."""

    code: str
    name: str
    letters: str
    vowels: str
    keyboard: list[str]
    terms: dict[str, str]
    digits: str = ""
    endings: str = ""
    taboo: str = ""
    silent: str = ""
    possessive: str = ""
    capitalized: str = ""
    own_letters: str = ""
    sounds: dict[str, str] = field(default_factory=dict)
    substitutions: dict[str, str] = field(default_factory=dict)
    look_alikes: dict[str, str] = field(default_factory=dict)
    also_spelled: dict[str, str] = field(default_factory=dict)
    capitals: dict[str, str] = field(default_factory=dict)
    final_forms: dict[str, str] = field(default_factory=dict)

    @property
    def is_latin(self) -> bool:
        return self.letters[0].isascii()

    @property
    def script(self) -> str:
        return unicodedata.name(self.letters[0]).split()[0]


def known_codes() -> list[str]:
    return sorted(
        (path.stem for path in FOLDER.glob("*.toml")), key=lambda code: (code != FIRST_LANGUAGE, code)
    )


def check_codes(codes: Iterable[str] | None) -> list[str]:
    """The codes in the order in which a model holds them; all of them for None."""
    known = known_codes()
    if codes is None:
        return known
    listed = codes.split(",") if isinstance(codes, str) else codes
    wanted = list(dict.fromkeys(code.strip().lower() for code in listed if code.strip()))
    unknown = [code for code in wanted if code not in known]
    if unknown or not wanted:
        problem = f"unknown language {unknown[0]!r}" if unknown else "no language is named"
        raise OptionError(f"{problem}; the languages are {', '.join(known)}")
    return wanted


@cache
def language(code: str) -> Language:
    return Language(code, **tomllib.loads((FOLDER / f"{code}.toml").read_text(encoding="utf-8")))
