"""The files that the commands write."""

import json
import os

import pytest

from astar_planner.cli.main import main

NODES = [
    {"properties": {"id": x}, "geometry": {"type": "Point", "coordinates": [x + 0.5, 0.5]}}
    for x in (0, 2)
]
LANE = {"properties": {"startid": 0, "endid": 2}, "geometry": None}
INPUTS = {
    "a.geojson": json.dumps({"features": [*NODES, LANE]}),
    "a.map": "type octile\nheight 1\nwidth 3\nmap\n...\n",
    "a.scen": "version 1\n0 a.map 3 1 0 0 2 0 2\n",
    "a.log": "",
}
ENDPOINTS = "--start 0.5 0.5 --goal 2.5 0.5"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in INPUTS.items():
        (tmp_path / name).write_text(text)
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("line", "source", "output"),
    [
        ("route a.geojson --from 0 --to 2 --plot out.png", "a.geojson", "out.png"),
        ("race a.geojson --plot out.png", "a.geojson", "out.png"),
        ("race a.geojson", "a.geojson", "race.gif"),
        ("race a.map", "a.map", "race.gif"),
        (f"plan a.map {ENDPOINTS} --plot out.png", "a.map", "out.png"),
        ("demo --route-graph a.geojson", "a.geojson", "demo.png"),
        ("drive --route-graph a.geojson --gif out.gif", "a.geojson", "out.gif"),
        ("scenario a.map a.scen --csv out.csv", "a.scen", "out.csv"),
        ("replay a.log --gif out.gif", "a.log", "out.gif"),
    ],
)
def test_no_command_writes_through_a_link_to_its_input(run, tmp_path, link, line, source, output):
    link(source, output)
    status, _, error = run(line)
    assert (status, f"{output} would overwrite the input {source}" in error) == (2, True), error
    assert (tmp_path / source).read_text() == INPUTS[source]
