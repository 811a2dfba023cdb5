"""What it takes to build a model, with every language and with one."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Row
from normalizer.build.builder import build_model

CHOICES = {"all languages": None, "English alone": ["en"]}


def builds() -> Iterator[Row]:
    for name, languages in CHOICES.items():
        with tempfile.TemporaryDirectory() as folder:
            path, started = Path(folder) / "model.pt", time.monotonic()
            build_model(path, languages=languages)
            yield (
                f"Model with {name}: seconds to build; MB on disk",
                f"{time.monotonic() - started:.0f}; {path.stat().st_size / 1e6:.0f}",
            )
