"""`astar-planner race` and `astar-planner scenario`."""

import csv
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.ndimage import binary_opening
from shared_data import DATA, needs_data

from astar_planner.cli.demo import DEMO_MAP
from astar_planner.cli.main import main
from astar_planner.planners.registry import PLANNERS
from astar_planner.viz.colours import PATH

MAP = "type octile\nheight 4\nwidth 5\nmap\n.....\n.@@@.\n.@.@.\n.@@@.\n"
LINES = ["version 1", "0\ta.map\t5\t4\t0\t3\t4\t3\t10", "0\ta.map\t5\t4\t0\t0\t2\t0\t2.00000"]
SCENARIO = "\n".join(LINES)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.map").write_text(MAP)

    def run(*arguments, scenario=SCENARIO):
        (tmp_path / "a.scen").write_text(scenario, encoding="utf-8", newline="")
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


def has_path(image):
    return (np.array(image.convert("RGB")) == ImageColor.getrgb(PATH)).all(axis=2).any()


def test_a_race_with_no_options_is_dijkstra_against_astar(run):
    status, out, _ = run("race", DEMO_MAP)
    rows = re.findall(r"(\w+) +([\d,]+) expansions, cost (\S+),", out)
    assert (status, [name for name, *_ in rows]) == (0, ["dijkstra", "astar"])
    assert int(rows[0][1].replace(",", "")) > int(rows[1][1].replace(",", ""))
    assert rows[0][2] == rows[1][2]
    with Image.open("race.gif") as gif:
        assert gif.n_frames > 30
        assert not has_path(gif)
        gif.seek(gif.n_frames - 1)
        assert has_path(gif)


def test_every_grid_planner_races_to_a_still(run, tmp_path):
    names = [
        *(name for name in PLANNERS if name not in ("hybrid", "lattice", "dijkstra")),
        "AStar:Weight=inf:connectivity=4",
    ]
    ends = "--start", 0.5, 0.5, "--goal", 4.5, 0.5
    status, out, _ = run("race", "a.map", *ends, "--planners", *names, "--plot", "a.png")
    assert (status, out.count("cost 10.00")) == (0, 8)
    assert has_path(Image.open("a.png"))
    assert not (tmp_path / "race.gif").exists()


def test_each_planner_in_a_race_is_drawn_as_itself(run, monkeypatch):
    drawn = []
    monkeypatch.setattr("astar_planner.viz.race.race_frames", drawn.append)
    monkeypatch.setattr("astar_planner.viz.gif.save_gif", lambda frames, path: None)
    for names in (["jps", "astar"], ["astar", "jps"]):
        assert run("race", DEMO_MAP, "--planners", *names)[0] == 0
    for first, second in zip(drawn[0], reversed(drawn[1]), strict=True):
        assert np.array_equal(first.reached_by, second.reached_by), first.name
        assert np.array_equal(first.background, second.background), first.name
    jump_points = drawn[0][0].reached_by >= 0
    assert (jump_points == binary_opening(jump_points, np.ones((3, 3)))).all()  # enlarged
    assert jump_points.any()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("race a.map --planners hybrid", 2, "--planners must be"),
        ("race a.map --planners astar:size=2", 2, "'size' is none of"),
        ("race a.map --planners astar:weight=x", 2, "weight must be"),
        ("race a.map --planners jps:weight=2", 2, "needs --planner astar"),
        ("race a.map --planners jps --cost-weight 1", 2, "uniform cost"),
        ("race a.map --goal 2.5 1.5", 1, "every way is closed"),
        ("race a.map --robot-radius 5", 1, "no known cell"),
        ("plan a.map --start 0 0 --goal 1 1 --heuristic manhattan", 2, "overestimates"),
        ("plan a.map --start 0 0 --goal 1 1 --initial-weight 2", 2, "needs --planner ara"),
        ("scenario a.map missing.scen", 2, "missing.scen"),
        ("scenario a.map a.map", 2, "a.map: line 1"),
    ],
)
def test_a_failure_is_one_line(run, arguments, status, words):
    ended, _, error = run(*arguments.split())
    assert (ended, error.count("\n"), words in error) == (status, 1, True), error


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(LINES),
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "\n".join(LINES).replace("\t", " ").replace("a.map", "my maps/=a é.map"),
        "\n".join(LINES[1:]),
        "\r".join(LINES).replace("\t4\t", "\t4.0\t").replace("version", "Version") + "\t\t",
    ],
)
def test_a_scenario_as_people_save_it(run, text):
    status, out, _ = run("scenario", "a.map", "a.scen", "--csv", "a.csv", scenario=text)
    assert (status, out.splitlines()[0]) == (0, "astar: 2 queries, 0 mismatches.")
    with open("a.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["cost"], row["expanded"], row["mismatch"]) for row in rows] == [
        ("10.0", "10", ""),
        ("2.0", "2", ""),
    ]


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("0 a 5 4 0 0 2 0 1.9", 1, "line 2: longer than published: 2 against 1.9"),
        ("0 a 5 4 0 0 2 0 2.001", 1, "shorter than published"),
        ("0 a 5 4 0 0 2 2 3", 1, "no path"),
        ("0 a 6 4 0 0 2 0 2", 2, "line 2: it is for a map of 6 x 4"),
        ("0 a 5 4 0 4 2 0 2", 2, "off the map"),
        ("0 a 5 4 0 0 2 0 nan", 2, "its length"),
        ("0 a 5 4 0 0 2 0 2,5", 2, "six whole numbers and a length"),
        ("", 2, "no queries"),
    ],
)
def test_mismatches_and_bad_lines_are_named(run, line, status, words):
    ended, out, error = run("scenario", "a.map", "a.scen", scenario=f"version 1\n{line}\n")
    assert (ended, words in out + error) == (status, True), out + error


@needs_data
@pytest.mark.parametrize(
    "options", [["--planner", name] for name in PLANNERS] + [["--weight", "2"]]
)
def test_a_published_scenario(run, options):
    arena = DATA / "movingai/arena.map"
    status, out, _ = run("scenario", arena, f"{arena}.scen", *options)
    assert (status, "160 queries, 0 mismatches" in out) == (0, True)
