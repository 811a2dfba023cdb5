"""Reads the corpora that a manifest names, and refuses any that differs from it."""

import hashlib
import json
import tomllib
from pathlib import Path
from typing import NamedTuple

from normalizer.errors import FitError
from normalizer.fitting.examples import Post
from normalizer.languages import known_codes

MANIFEST = Path(__file__).with_name("corpora.toml")


class Corpus(NamedTuple):
    digest: str
    posts: list[Post]


def read_corpora(folder: Path, manifest: Path = MANIFEST) -> dict[str, Corpus]:
    corpora = {}
    for name, entry in tomllib.loads(manifest.read_text(encoding="utf-8")).items():
        path = folder / f"{name}.jsonl"
        if not path.is_file():
            raise FitError(
                f"{folder} lacks {path.name}, which {manifest} names; its source is {entry['source']}"
            )
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != entry["sha256"]:
            raise FitError(
                f"{path} ({len(content.splitlines())} rows) is not the file that {manifest} names "
                f"({entry['rows']} rows); give other corpora a manifest of their own"
            )
        corpora[name] = Corpus(entry["sha256"], posts_in(content, entry.get("language", "en")))
    return corpora


def posts_in(content: bytes, language: str = "en") -> list[Post]:
    codes, posts = known_codes(), []
    for row in map(json.loads, content.splitlines()):
        text, code = row["text"], row.get("language", language)
        is_romanized = f"{code}-latn" in codes and sum(map(str.isascii, text)) > 0.9 * len(text)
        posts.append(Post(text, f"{code}-latn" if is_romanized else code))
    return posts
