"""CARMEN logs, and `astar-planner replay`."""

import gzip
import math
import shlex

import numpy as np
import pytest
from PIL import Image
from shared_data import DATA, needs_data

from astar_planner.cli.main import main
from astar_planner.sim import carmen


def corridor_log(scans=12):
    """A robot drives along x, between walls 1 m to either side."""
    sines = np.abs(np.sin(np.radians(np.arange(180) - 90)))
    ranges = " ".join(f"{1 / sine if sine > 0.02 else 81.9:.2f}" for sine in sines)
    return "# a comment\nPARAM robot_frontlaser_offset 0.0 nohost 0\n" + "".join(
        f"ODOM 0 0 0 0 0 0 0 host 0\nFLASER 180 {ranges} {x / 2} 0 0 9 9 9 1.0 host 1.0\n"
        for x in range(scans)
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (tmp_path / "a.log").write_text(corridor_log())
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(["replay", *shlex.split(line)]), *capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.log", str.encode),
        ("packed.LOG.GZ", lambda text: gzip.compress(text.encode())),
        ("windows.log", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("latin.log", lambda text: text.replace("comment", "Hähnel").encode("latin-1")),
        ("typed.log", lambda text: text.lower().replace(" ", " \t").strip().encode()),
    ],
)
def test_a_log_as_people_save_it(tmp_path, name, save):
    (tmp_path / name).write_bytes(save(corridor_log()))
    scans = carmen.read_scans(tmp_path / name)
    assert [scan.pose for scan in scans] == [(x / 2, 0, 0) for x in range(12)]
    assert scans[0].ranges[[0, 60, 90]].tolist() == [1, 2, math.inf]
    assert np.degrees(scans[0].angles) == pytest.approx(np.arange(-90, 90))


@pytest.mark.parametrize(("beams", "last"), [(181, 90), (360, 89.5), (361, 90)])
def test_beams_span_half_a_turn(beams, last):
    angles = carmen.Scan((0, 0, 0), np.ones(beams)).angles
    assert np.degrees(angles[[0, -1]]) == pytest.approx((-90, last))


def test_it_prints_a_table_and_draws_the_drive(run, tmp_path):
    status, out, err = run("a.log --gif drive.gif")
    assert (status, err) == (0, "")
    assert "toward (5.5, 0)" in out
    assert "Median replan" in out
    assert "at 12 of 12 scans" in out
    with Image.open(tmp_path / "drive.gif") as gif:
        assert gif.n_frames == 12
        pixels = np.asarray(gif.convert("RGB"))
    for route_or_wall in [(0x0B, 0x63, 0xCE), (38, 44, 56)]:
        assert (pixels == route_or_wall).all(axis=2).sum() > 300


def test_scans_without_a_route_are_counted(run):
    status, out, _ = run("a.log --goal 5 1")  # on a wall that is not seen at first
    assert status == 0
    assert "GoalOccupiedError" in out


@pytest.mark.parametrize(
    ("options", "text", "status", "cause"),
    [
        ("--goal 0.5 1", corridor_log(), 1, "the goal (0.5, 1) is"),
        ("--goal 1e9 0", corridor_log(), 2, "too large"),
        ("--goal 1", corridor_log(), 2, "--goal"),
        ("--range-max nan", corridor_log(), 2, "--range-max"),
        ("--resolution 0", corridor_log(), 2, "--resolution"),
        ("--gif a.png", corridor_log(), 2, "must end in .gif"),
        ("", "", 2, "no FLASER line"),
        ("", corridor_log()[:-200], 2, "line 26: a scan of 180 beams"),
        ("", "FLASER", 2, "number of beams"),
        ("", "FLASER 2 1,5 1 0 0 0", 2, "'1,5'"),
        ("", "FLASER 1 1 nan 0 0", 2, "pose"),
        ("", "FLASER 1 1 1e300 0 0", 2, "line 1: the laser's pose"),
        ("", "x" * 2**21, 2, "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_failure_is_one_line(run, tmp_path, options, text, status, cause):
    (tmp_path / "a.log").write_text(text)
    got, out, err = run(f"a.log {options}")
    assert (got, out, len(err.splitlines())) == (status, "", 1)
    assert cause in err


def test_a_damaged_or_endless_archive_is_refused(run, tmp_path, monkeypatch):
    packed = gzip.compress(corridor_log().encode())
    monkeypatch.setattr(carmen, "MAX_BEAMS", 1000)
    for content, cause in [(packed[:99], "ended"), (b"text", "Not a gzip"), (packed, "limit")]:
        (tmp_path / "a.gz").write_bytes(content)
        status, _, err = run("a.gz")
        assert status == 2
        assert "a.gz: " in err
        assert cause in err


@needs_data
def test_repairs_equal_fresh_searches_all_through_the_intel_log(run):
    status, out, _ = run(shlex.quote(str(DATA / "logs/intel-corrected.log.gz")))
    assert status == 0
    assert "at 910 of 910 scans" in out
