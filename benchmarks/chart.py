"""Draws the mean times of two printed tables."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from measuring import PRINTED

OURS, PEERS = "#0b6e4f", ("#555555", "#d55e00", "#0072b2")


def draw(file: Path) -> None:
    figure = Figure(figsize=(11, 4.6), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    rows = PRINTED["Search against tcod.path.AStar"]
    ours = [float(row["our mean ms"]) for row in rows]
    peers = {"tcod": [float(row["tcod mean ms"]) for row in rows]}
    for name in ("Smac 2D", "NavFn A*"):
        ratios = [float(row[f"times {name}"]) for row in rows if row[f"times {name}"] != "-"]
        peers[f"{name} (estimate)"] = [t * ratio for t, ratio in zip(ours, ratios, strict=False)]
    _panel(left, "A* on the grid", [row["map"].split()[0] for row in rows], ours, peers)

    rows = PRINTED["Hybrid A* against Smac (an estimate)"]
    smac = {"Smac Hybrid (estimate)": [float(row["Smac's mean ms"]) for row in rows]}
    names, ours = [row["map, model"] for row in rows], [float(row["mean ms"]) for row in rows]
    _panel(right, "Hybrid A*", names, ours, smac)
    figure.savefig(file)


def _panel(
    axes: Axes, title: str, names: list[str], ours: list[float], peers: dict[str, list[float]]
) -> None:
    axes.plot(ours, names, "o", color=OURS, markersize=8, label="astar_planner")
    for (peer, times), colour, marker in zip(peers.items(), PEERS, "s^D", strict=False):
        axes.plot(times, names[: len(times)], marker, color=colour, fillstyle="none", label=peer)
    axes.set(title=title, xscale="log", xlabel="mean ms a query; further left is faster")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(color="#e5e5e5")
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.16), ncols=2, frameon=False)
