"""A report as plain text: three tables and the headline."""

from collections.abc import Callable

from normalizer.evaluation.experiment import CLEAN
from normalizer.evaluation.report import ALL_ATTACKS, Cell, Report
from normalizer.evaluation.scores import CONFIDENCE, Estimate


def as_text(report: Report) -> str:
    conditions = list(report.cells)
    attacks = [condition for condition in conditions if condition != CLEAN]
    parts = [
        f"{report.rows:,} rows. Figures are percentages, with {CONFIDENCE:.0%} intervals in brackets.",
        _table(report, "Accuracy", conditions, report.columns, lambda cell: cell.accuracy),
        _table(report, "Macro F1", conditions, report.columns, lambda cell: cell.macro_f1),
    ]
    if attacks:
        parts.append(_table(report, "Won back", attacks, report.normalizers, lambda cell: cell.recovered))
    parts.append("\n".join(line for name in report.normalizers for line in _headline(report, name)))
    return "\n\n".join(parts)


def _headline(report: Report, normalizer: str) -> list[str]:
    lines = []
    if recovered := report.recovered(normalizer):
        low, high = recovered.interval
        lines.append(
            f"{normalizer} wins back {recovered.value:.0%} ({low:.0%} to {high:.0%}) of the lost accuracy."
        )
    elif ALL_ATTACKS in report.cells:
        lines.append(f"{normalizer} has nothing to win back: the attacks cost no accuracy.")
    if shift := report.cells[CLEAN][normalizer].shift:
        points, least, most = (f"{100 * share:+.2f}" for share in (shift.value, *shift.interval))
        lines.append(f"{normalizer} moves accuracy on clean text by {points} points ({least} to {most}).")
    return lines


def _table(
    report: Report,
    title: str,
    conditions: list[str],
    columns: list[str],
    figure: Callable[[Cell], Estimate | None],
) -> str:
    rows = [[title, *columns]]
    rows += [[one, *(_percent(figure(report.cells[one][name])) for name in columns)] for one in conditions]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows)


def _percent(estimate: Estimate | None) -> str:
    if estimate is None:
        return "no loss"
    low, high = estimate.interval
    return f"{100 * estimate.value:.1f} [{100 * low:.0f}-{100 * high:.0f}]"
