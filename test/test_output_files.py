"""The files that the commands write."""

import errno
import json
import os
import resource
import tempfile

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


@pytest.fixture
def run_with_space(run):
    """As `run`, but no file can grow beyond that many bytes, as on a nearly full disk."""

    def run_with_space(line, size):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            return run(line)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return run_with_space


NO_ROUTE = "route a.geojson --from 2 --to 0 --plot out.png"  # status 1 if the search runs


def test_a_full_disk_is_noticed_before_the_work(run_with_space, tmp_path):
    status, _, error = run_with_space(NO_ROUTE, 0)
    assert (status, "out.png cannot be written" in error) == (2, True), error
    assert {file.name for file in tmp_path.iterdir()} == INPUTS.keys()


def test_a_read_only_folder_is_noticed_before_the_work(run, tmp_path, monkeypatch):
    def refuse(dir):  # permissions would not stop root
        assert tmp_path.samefile(dir)
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    status, _, error = run(NO_ROUTE)
    assert (status, "out.png cannot be written: Read-only" in error) == (2, True), error


def test_a_command_that_fails_leaves_an_old_output_as_it_was(run, tmp_path):
    (tmp_path / "out.png").write_text("old")
    assert (run(NO_ROUTE)[0], (tmp_path / "out.png").read_text()) == (1, "old")


@pytest.mark.parametrize(
    "line",
    [
        "route a.geojson --from 0 --to 2 --plot out.png",
        f"plan a.map {ENDPOINTS} --robot-radius 0 --footprint-padding 0 --plot out.svg",
        "race a.map --plot out.png",
        "race a.map --gif out.gif",
        "scenario a.map a.scen --csv out.csv",
    ],
)
def test_a_disk_that_fills_during_the_write_is_named(run, run_with_space, line):
    assert run(line)[0] == 0
    status, _, error = run_with_space(line, 20)
    assert (status, f"{line.split()[-1]} cannot be written" in error) == (2, True), error
