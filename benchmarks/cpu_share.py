"""Holds processes to a fixed share of a core, so that a small machine can stand for several slower ones."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

import psutil

TICK_SECONDS = 0.02
# Time that a process spends waiting is lost to it, beyond this much. So a worker that waits for the
# broker or for another worker does less, as it would on a machine of its own.
MOST_SAVED_SECONDS = 0.1


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


@contextlib.contextmanager
def held_to(share: float, processes: Sequence[psutil.Process]) -> Iterator[None]:
    """Stops each process whenever it has used more than `share` of the time that has passed."""
    done = threading.Event()

    def govern() -> None:
        allowed = [cpu_seconds(process) for process in processes]
        last = time.monotonic()
        while not done.wait(TICK_SECONDS):
            earned, last = (time.monotonic() - last) * share, time.monotonic()
            for index, process in enumerate(processes):
                used = cpu_seconds(process)
                allowed[index] = min(allowed[index] + earned, used + MOST_SAVED_SECONDS * share)
                (process.suspend if used > allowed[index] else process.resume)()

    governor = threading.Thread(target=govern)
    governor.start()
    try:
        yield
    finally:
        done.set()
        governor.join()
        for process in processes:
            process.resume()
