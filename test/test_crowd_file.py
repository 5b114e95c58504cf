"""Recorded crowds, as data sets and spreadsheets have them."""

import pytest

from astar_planner import MapError
from astar_planner.sim.crowd_file import load_crowd

SAME_CROWD = {
    "eth.txt": "0.0\t7.0\t1.5\t-2\n25.0\t7.0\t2.5\t-2\n",
    "numpy.txt": "# by savetxt\n  0.0e+00 7.0e+00\t1.5e+00 -2.0e+00\n  2.5e+01 7 2.5 -2 # last\n\n",
    "pandas.csv": ",ped_id,frame,pos_y,pos_x,vx\n0,7,0,-2,1.5,1\n1,7,25,-2,2.5,1\n",
    "excel.CSV": "\ufeffOur hall, Monday;;;\r\nFrame;Person;X (m);Y (m)\r\n"
    "0;7;1,5;\N{MINUS SIGN}2\r\n25;7;2,5;-2\r\n;;;\r\n",
    "gaps.tsv": "Frame No\tPerson ID\tnote\tx\ty\tz\n0\t7\t\t1.5\t-2\t0\n25\t7\ta b\t2.5\t-2\t0\n",
    "scenes.csv": "scene,frame,id,x,y\neth,0,7,1.5,-2\neth,25,7,2.5,-2\n",
    "commas.txt": "0 7 1,5 -2,0\n25 7 2,5 -2,0\n",
    "quoted.tsv": '"frame"\t"id"\t"x [m]"\t"y [m]"\r"0"\t"7"\t"1,5"\t"-2"\r25\t7\t2,5\t-2',
}


@pytest.mark.parametrize("name", SAME_CROWD)
def test_a_crowd_is_read_as_people_keep_it(tmp_path, name):
    (tmp_path / name).write_bytes(SAME_CROWD[name].encode())
    assert load_crowd(tmp_path / name).at(0.5) == [(2 - 2j, 0.5, 1)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"frame id x y\n", "no rows"),
        (b"0 1 0 0\n\n10 1 n/a 0\n", "line 3: x must be a number"),
        (b"0,1,1,5,2,5\n", "line 1: it needs 4 cells"),
        (b"time,id,x,y\n0,1,0,0\n", "one column called frame"),
        (b"1 0 0 0\n1 10 0.5 0\n", "the frame comes first"),
        (b"0 1 0 0\n0.4 1 0.5 0\n", "move at 31 m/s: it needs 25 frames a second"),
        (b"0 1 0 0\n10 1 900 0\n", "limit of 500 m"),
        ("0 1 0 0".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_one_gets_a_message_that_names_the_cause(tmp_path, content, words):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(MapError, match=words):
        load_crowd(tmp_path / "a.txt")
