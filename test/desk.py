"""A small site on disk, and the shell, for the tests of the desk tools."""

import json
import shlex

import numpy as np
import pytest
from PIL import Image

from astar_planner.cli.main import main

ENDS = "--start 1 2 --goal 5 2"


def two_rooms():
    """6 x 4 m. The wall at x = 3 m has a gap of 0.4 m at y = 0.7, and a door of 1 m at y = 3."""
    data = np.zeros((80, 120), np.int8)
    data[:, 59:61] = 100
    data[10:18, 59:61] = data[50:70, 59:61] = 0
    return data


def door_mask():
    data = np.zeros((80, 120), np.int8)
    data[48:72, 56:64] = 100
    return data


def write_map(folder, name, data):
    pixels = np.select([data == 100, data < 0], [0, 205], 254).astype(np.uint8)
    Image.fromarray(pixels[::-1]).save(folder / f"{name}.png")
    (folder / f"{name}.yaml").write_text(
        f"image: {name}.png\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the exit status, stdout (parsed, with --json) and stderr, in a folder with the site."""
    write_map(tmp_path, "map", two_rooms())
    write_map(tmp_path, "mask", door_mask())
    monkeypatch.chdir(tmp_path)

    def run(line):
        status, out, err = main(shlex.split(line)), *capsys.readouterr()
        return status, json.loads(out) if "--json" in line and out else out, err

    return run
