"""How time and memory grow with a table: `python -m benchmarks.tables`.

Each figure is a whole run of `atn normalize`. Its CPU time is given without that of a table of one row.
"""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks import traffic
from benchmarks.report import HEADER, Row, ratios, show, summary

SMALL, LARGE = 50_000, 500_000
WRITERS = {"csv": pyarrow.csv.write_csv, "parquet": pyarrow.parquet.write_table}
# A child's peak memory starts at its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "stream", "normalize", *sys.argv[1:]], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def _seconds_and_megabytes(path: Path) -> tuple[float, float]:
    command = [sys.executable, "-c", METER, path, "--output", path.with_stem("output")]
    seconds, megabytes = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    return float(seconds), float(megabytes)


def run(texts: list[str], rounds: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in WRITERS.items():
            runs = {}
            for rows in (1, SMALL, LARGE):
                path = Path(folder, f"posts.{suffix}")
                write(
                    pa.table(
                        {"id": range(rows), "text": list(itertools.islice(itertools.cycle(texts), rows))}
                    ),
                    path,
                )
                runs[rows] = [_seconds_and_megabytes(path) for _ in range(rounds)]
            start = min(seconds for seconds, _ in runs[1])
            small, large = ([seconds - start for seconds, _ in runs[rows]] for rows in (SMALL, LARGE))
            yield f"Table, .{suffix}: rows a CPU second", summary(LARGE / seconds for seconds in large)
            yield f"Table, .{suffix}: time for {LARGE:,} rows over that for {SMALL:,}", ratios(large, small)
            for rows in (SMALL, LARGE):
                yield f"Table, .{suffix} of {rows:,} rows: peak MB", summary(peak for _, peak in runs[rows])


if __name__ == "__main__":
    print(HEADER)
    show(run(traffic.texts(SMALL, 0.1), rounds=3))
