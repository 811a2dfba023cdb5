"""What the event format costs outside the model: `python -m benchmarks.events POSTS.jsonl`.

The file's events need their text in `text`. The model runs once, and its results are replayed.
"""

import argparse
import statistics
import time
from pathlib import Path

from normalizer import Normalizer, Result
from normalizer.textfiles import read_lines
from stream.events import Transformer

BATCH_SIZE = 2000
ROUNDS = 7


class Replay:
    """Gives the real model's results for one batch at no cost."""

    def __init__(self, normalizer: Normalizer) -> None:
        self.model_id = normalizer.model_id
        self._normalizer = normalizer
        self._results: dict[int, Result] | None = None

    def changes(self, texts: list[str]) -> dict[int, Result]:
        if self._results is None:
            self._results = self._normalizer.changes(texts)
        return self._results


def microseconds_an_event(normalizer: Normalizer, values: list[bytes], path: str) -> list[float]:
    batches = [values[start : start + BATCH_SIZE] for start in range(0, len(values), BATCH_SIZE)]
    transformers = [Transformer(Replay(normalizer), path) for _ in batches]
    costs = []
    for _ in range(ROUNDS + 1):
        started = time.process_time()
        for transformer, batch in zip(transformers, batches, strict=True):
            transformer(batch)
        costs.append((time.process_time() - started) / len(values) * 1e6)
    return costs[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    with parser.parse_args().posts.open("rb") as file:
        values = [line for _, line in read_lines(file) if line]

    normalizer = Normalizer.load()
    nested = [b'{"post":%b}' % value for value in values]
    for name, events, path in (("spliced", values, "text"), ("rewritten", nested, "post.text")):
        costs = microseconds_an_event(normalizer, events, path)
        median = statistics.median(costs)
        print(f"{name:10}{median:5.1f} CPU µs an event ({min(costs):.1f} to {max(costs):.1f})")


if __name__ == "__main__":
    main()
