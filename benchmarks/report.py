"""How every benchmark states a figure: the median of its rounds, with their range."""

import statistics
from collections.abc import Iterable

Row = tuple[str, str]

HEADER = "| Measure | Median (range) |\n|---|---|"


def summary(figures: Iterable[float], digits: int = 0) -> str:
    ordered = sorted(figures)
    middle, least, most = (
        f"{each:,.{digits}f}" for each in (statistics.median(ordered), ordered[0], ordered[-1])
    )
    return f"{middle} ({least} to {most})"


def ratios(dividends: Iterable[float], divisors: Iterable[float]) -> str:
    """Within each round, so that a slow spell of the machine falls on both sides."""
    return summary((a / b for a, b in zip(dividends, divisors, strict=True)), digits=2)


def show(rows: Iterable[Row]) -> None:
    for measure, figure in rows:
        print("| " + measure.replace("|", "\\|") + f" | {figure} |", flush=True)
