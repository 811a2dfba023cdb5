"""A reading of lag, for a person and for a program."""

import json
import time

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from stream.kafka.lag import Lag
from stream.kafka.lag_trend import Trend
from stream.terminal import printable

UNITS = (("d", 86400), ("h", 3600), ("min", 60))


def lag_as_json(lag: Lag, trend: Trend | None) -> str:
    report = {
        "group": lag.group,
        "topic": lag.topic,
        "total": lag.total,
        "seconds": _rounded(lag.seconds),
        **{name: _rounded(value) for name, value in (trend._asdict() if trend else {}).items()},
        "partitions": [
            {
                "partition": each.partition,
                "start": each.start,
                "committed": each.committed,
                "end": each.end,
                "lag": each.records,
                "seconds": _rounded(each.seconds),
            }
            for each in lag.partitions
        ],
    }
    return json.dumps(report)


def lag_as_table(lag: Lag, trend: Trend | None) -> Group:
    """The summary comes first, so that it stays on the screen above hundreds of partitions."""
    lines = [f"{printable(lag.group)} on {lag.topic} at {time.strftime('%X')}"]
    if trend is not None:
        lines.append(
            f"Arriving {trend.arriving_per_second:,.0f}/s, committed {trend.committed_per_second:,.0f}/s: "
            f"{_outlook(lag, trend)}"
        )
    if all(each.committed is None for each in lag.partitions):
        lines.append("The group has not committed yet, so lag counts from the start of each partition.")
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("Partition", "Committed", "End", "Lag", "Oldest"):
        table.add_column(heading, justify="right")
    table.add_row("Total", "", "", f"{lag.total:,}", _duration(lag.seconds), style="bold")
    for each in lag.partitions:
        committed = "-" if each.committed is None else f"{each.committed:,}"
        table.add_row(
            str(each.partition), committed, f"{each.end:,}", f"{each.records:,}", _duration(each.seconds)
        )
    return Group(Text("\n".join(lines)), table)


def _outlook(lag: Lag, trend: Trend) -> str:
    if lag.total == 0:
        return "caught up"
    # Under steady traffic some records are always in flight, which is no backlog.
    if lag.total <= trend.committed_per_second:
        return "keeping up"
    if trend.seconds_to_catch_up is None:
        return "not catching up"
    return f"catches up in {_duration(trend.seconds_to_catch_up)}"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "?"
    unit, length = next(((unit, length) for unit, length in UNITS if seconds >= 2 * length), ("s", 1))
    return f"{seconds / length:,.1f} {unit}"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
