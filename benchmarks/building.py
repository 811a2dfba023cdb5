"""What it takes to build a model: with an empty cache, and then with one new term."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks.report import Row
from normalizer.build.builder import build_model


def builds() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, XDG_CACHE_HOME=folder):
        (terms := Path(folder, "terms.txt")).write_text("snarblat\n")
        for name, file, options in (
            ("with an empty cache", "cold.pt", {}),
            ("with one new term", "warm.pt", {"terms": terms}),
            ("of data alone", "warm.safetensors", {"terms": terms}),
        ):
            path, started = Path(folder, file), time.monotonic()
            build_model(path, **options)
            yield (
                f"Model {name}: seconds to build; MB on disk",
                f"{time.monotonic() - started:.0f}; {path.stat().st_size / 1e6:.0f}",
            )
