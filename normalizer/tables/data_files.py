"""Reads the lists in `data/`."""

from importlib.resources import files


def rows_of(name: str) -> list[list[str]]:
    lines = (files("normalizer.tables") / "data" / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("# ")]


def words_of(name: str) -> list[str]:
    return [word for row in rows_of(name) for word in row]
