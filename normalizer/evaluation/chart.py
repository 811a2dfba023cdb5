"""Draws accuracy under each attack, without a normalizer and behind each one."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

from normalizer.evaluation.errors import EvaluationError
from normalizer.evaluation.experiment import CLEAN, NO_NORMALIZER
from normalizer.evaluation.extra import import_extra, require
from normalizer.evaluation.report import HEADLINE_NORMALIZER, Report
from normalizer.evaluation.scores import CONFIDENCE
from normalizer.placing import put_in_place

FORMATS = (".png", ".svg", ".pdf")
# Grey, then from Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#999999", "#E69F00", "#0072B2", "#009E73")
PANEL_INCHES = 3.4
LABELS_INCHES = 2.6
ROW_INCHES = 0.42
MARGINS_INCHES = 1.6
DOTS_PER_INCH = 130
# The share of a row's height that its bars take.
BARS_HEIGHT = 0.78


def check_chart_path(path: Path) -> None:
    """Finds before a long run what would stop the chart after it."""
    require("matplotlib")
    if path.suffix.lower() not in FORMATS:
        raise EvaluationError(f"cannot write a chart to {path}; end its name in {', '.join(FORMATS)}")
    if not path.parent.is_dir():
        raise EvaluationError(f"cannot write a chart to {path}; there is no folder {path.parent}")


def write_chart(reports: Mapping[str, Report], path: Path, made_from: Iterable[Path] = ()) -> None:
    """One panel for each report, under its title. All have the same attacks and normalizers."""
    conditions = list(next(iter(reports.values())).cells)
    size = (
        LABELS_INCHES + PANEL_INCHES * max(len(reports), 1.5),
        MARGINS_INCHES + ROW_INCHES * len(conditions),
    )
    figure = import_extra("matplotlib.figure").Figure(figsize=size, layout="constrained")
    panels = figure.subplots(ncols=len(reports), sharey=True, squeeze=False)[0]
    for panel, (title, report) in zip(panels, reports.items(), strict=True):
        _draw(panel, title, report)
    panels[0].set_yticks(range(len(conditions)), [name.replace("_", " ") for name in conditions])
    panels[0].set_ylim(len(conditions) - 0.5, -0.5)
    handles, names = panels[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    with put_in_place(path, made_from) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=DOTS_PER_INCH)


def _draw(panel: Any, title: str, report: Report) -> None:
    height = BARS_HEIGHT / len(report.columns)
    for position, (column, colour) in enumerate(zip(report.columns, cycle(COLOURS))):
        accuracies = [row[column].accuracy for row in report.cells.values()]
        middles = [row - BARS_HEIGHT / 2 + (position + 0.5) * height for row in range(len(accuracies))]
        label = "no normalizer" if column == NO_NORMALIZER else column
        panel.barh(middles, [100 * one.value for one in accuracies], height, color=colour, label=label)
        lows, highs = zip(
            *((100 * one.interval[0], 100 * one.interval[1]) for one in accuracies), strict=True
        )
        panel.hlines(middles, lows, highs, color="#222222", linewidth=0.6)

    clean = report.cells[CLEAN][NO_NORMALIZER].accuracy.value
    panel.axvline(100 * clean, color="#222222", linestyle="--", linewidth=0.8, label="clean accuracy")
    if recovered := report.recovered(HEADLINE_NORMALIZER):
        title += f"\n{HEADLINE_NORMALIZER} wins back {recovered.value:.0%}"
    # A file's name may contain dollar signs, which would be typeset as mathematics.
    panel.set_title(title, fontsize=11, parse_math=False, wrap=True)
    panel.set_xlabel(f"accuracy, %, with {CONFIDENCE:.0%} interval")
    panel.set_xlim(0, 100)
    panel.tick_params(axis="y", length=0)
    panel.spines[["top", "right"]].set_visible(False)
