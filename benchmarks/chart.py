"""Draws our mean times beside those of Nav2's planners."""

from pathlib import Path

from matplotlib.figure import Figure

OURS, THEIRS = "#0b6e4f", "#d55e00"


def draw(tables: dict[str, list], file: Path) -> None:
    figure = Figure(figsize=(13, 5), dpi=100, layout="constrained")
    for axes, (title, comparisons) in zip(figure.subplots(1, 3), tables.items(), strict=True):
        labels, *sides = zip(*comparisons, strict=True)
        ours, theirs = ([results.milliseconds.mean() for results in side] for side in sides)
        axes.hlines(labels, ours, theirs, color="#cccccc")
        axes.plot(ours, labels, "o", color=OURS, label="astar_planner")
        axes.plot(theirs, labels, "s", color=THEIRS, fillstyle="none", label="Nav2 1.3.13")
        axes.set(title=title, xscale="log", xlabel="mean ms a query")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.invert_yaxis()
        axes.grid(axis="x", color="#e5e5e5")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(file)
