"""`load_map`, on files as tools write them and as people edit them."""

import math
import re
import warnings
import zlib
from pathlib import Path

import numpy as np
import PIL
import pytest
import shared_data
from PIL import Image

from astar_planner import MapError, MapWarning, load_map

GREYS = np.array([[0, 205, 254], [254, 254, 254]], np.uint8)
OCCUPANCY = [[0, 0, 0], [100, -1, 0]]  # the image's top row is the highest y
KEYS = {
    "image": "map.png",
    "resolution": "0.05",
    "origin": "[-1.0, 2.0, 0.0]",
    "negate": "0",
    "occupied_thresh": "0.65",
    "free_thresh": "0.196",
}
MAP_YAML = "".join(f"{key}: {value}\n" for key, value in KEYS.items())
MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n@OTW\n.GS.\n"
CHECKSUMS = (Path(__file__).parent / "map_server_checksums.csv").read_text().splitlines()[1:]


@pytest.fixture
def write_map(tmp_path):
    def write(pixels=GREYS, file="map.png", **changes):
        Image.fromarray(pixels).save(tmp_path / file)
        keys = KEYS | {"image": file} | changes
        path = tmp_path / "map.yaml"
        text = "".join(f"{key}: {value}\n" for key, value in keys.items() if value is not None)
        path.write_text(text, encoding="utf-8")
        return path

    return write


def check_refused(path, cause):
    with pytest.raises(MapError, match=re.escape(cause)) as raised:
        load_map(path)
    assert str(raised.value).startswith(f"{path}: ")
    assert "\n" not in str(raised.value)


@shared_data.needs_data
@pytest.mark.filterwarnings("ignore::astar_planner.MapWarning")
@pytest.mark.parametrize("row", CHECKSUMS)
def test_public_maps_load_as_map_server_reads_them(row):
    name, width, height, checksum = row.split(",")
    if "ascii_p2" in name and tuple(map(int, PIL.__version__.split(".")[:2])) < (9, 2):
        check_refused(shared_data.DATA / name, "needs Pillow 9.2")
        return
    grid = load_map(shared_data.DATA / name)
    assert (grid.width, grid.height) == (int(width), int(height))
    assert zlib.crc32(grid.data) == int(checksum, 16)


@shared_data.needs_data
def test_public_maps_with_a_yaw_or_without_an_image():
    odd = shared_data.DATA / "ros_maps_odd"
    assert load_map(odd / "yaw_pi_stata/stata_basement.yaml").origin == (25.9, 48.5, 3.14)
    check_refused(odd / "nav2_testmap/invalid_image.yaml", "'invalid.png' is not found")
    check_refused(odd / "nan_yaw_yaml_only/scans.yaml", "nor is 'scans.pgm' beside")


@pytest.mark.parametrize(
    "changes",
    [
        {"resolution": "5e-2"},
        {"resolution": '"0.05"'},
        {"resolution": "\t0.05\t# metres"},
        {"origin": "[-1, 2, -nan]"},
        {"origin": "[-1, 2, .NaN]"},
        {"origin": "\n- -1\n- 2\n- 0"},
        {"negate": "False"},
        {"negate": "0.0"},
        {"negate": None, "Negate": "0"},
        {"mode": "Trinary"},
        {"image": r".\map.png"},
        {"other": "{ignored: true}"},
        {"image": "/home/someone/maps/map.png"},
        {"image": r"C:\Users\someone\map.png"},
        {"file": "carte d'été.PNG"},
        {"file": "map.pgm"},
        {"file": "map.bmp"},
        {"pixels": GREYS.astype(np.uint16) * 257},
        {"pixels": GREYS.astype(np.int32) * 257, "file": "map.pgm"},
        {"pixels": np.dstack([GREYS] * 3)},
        {"pixels": 255 - GREYS, "negate": "true"},
        {"pixels": 255 - GREYS, "negate": "2"},
    ],
    ids=lambda changes: ascii(changes)[:50],
)
def test_other_spellings_of_the_same_map(write_map, changes):
    grid = load_map(str(write_map(**changes)))
    assert (grid.data.tolist(), grid.resolution, grid.origin) == (OCCUPANCY, 0.05, (-1, 2, 0))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_saved_on_windows(write_map, encoding):
    path = write_map()
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_map(path).data.tolist() == OCCUPANCY


def test_yaml_pasted_from_a_web_page(write_map):
    path = write_map()
    path.write_text(MAP_YAML.replace(": ", ":\N{NO-BREAK SPACE}"), encoding="utf-8")
    assert load_map(path).data.tolist() == OCCUPANCY


def test_a_map_and_an_image_under_the_home_folder(write_map, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "other").mkdir()
    Image.new("L", (1, 1)).save(tmp_path / "other/map.png")
    write_map(image="~/other/map.png")
    assert load_map("~/map.yaml").data.tolist() == [[100]]


def test_a_tiff_whose_offset_is_a_fraction(write_map, tmp_path):
    path, image = write_map(np.ones((60, 60), np.uint8), "map.tif"), tmp_path / "map.tif"
    image.write_bytes(image.read_bytes().replace(b"\x11\x01\x04\x00", b"\x11\x01\x05\x00"))
    check_refused(path, "damaged")


def test_an_absolute_image_path_that_exists_wins(write_map, tmp_path):
    (tmp_path / "other").mkdir()
    Image.new("L", (1, 1)).save(tmp_path / "other/map.png")
    assert load_map(write_map(image=tmp_path / "other/map.png")).data.tolist() == [[100]]


@pytest.mark.parametrize(
    ("pixels", "changes", "expected"),
    [
        ([[102, 103, 203, 204]], {"occupied_thresh": 0.6, "free_thresh": 0.2}, [100, -1, -1, 0]),
        ([[0, 128, 255]], {"mode": "scale", "occupied_thresh": 1, "free_thresh": 0}, [100, 50, 0]),
        ([[0, 37, 100, 101]], {"mode": "raw", "negate": 1}, [0, 37, 100, -1]),
        ([[(255, 0, 0), (0, 100, 0), (0, 0, 255)]], {"mode": "raw"}, [76, 58, 29]),
        ([[(0, 0, 0, 255), (0, 0, 0, 254), (255, 255, 255, 0)]], {}, [100, -1, -1]),
    ],
)
def test_thresholds_modes_colour_and_alpha(write_map, pixels, changes, expected):
    assert load_map(write_map(np.array(pixels, np.uint8), **changes)).data.tolist() == [expected]


def test_grey_205_obeys_the_file_and_warns_when_it_turns_free(write_map):
    with pytest.warns(MapWarning, match="free_thresh 0.25"):
        assert load_map(write_map(free_thresh=0.25)).data[1, 1] == 0
    with warnings.catch_warnings():
        warnings.simplefilter("error", MapWarning)
        assert load_map(write_map()).data[1, 1] == -1
        load_map(write_map(GREYS[1:], free_thresh=0.25))


def test_the_origins_yaw_places_the_cells(write_map):
    pixels = np.full((20, 20), 254, np.uint8)
    pixels[-1, 10] = 0
    grid = load_map(write_map(pixels, resolution=0.1, origin=[0, 0, math.pi / 2]))
    [(row, column)] = np.argwhere(grid.data == 100)
    assert grid.centre_of((column, row)) == pytest.approx((-0.05, 1.05))


@pytest.mark.parametrize("key", KEYS)
def test_a_missing_key(write_map, key):
    check_refused(write_map(**{key: None}), f"'{key}' is missing")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"resolution": "0"}, "resolution must be"),
        ({"resolution": "-0.05"}, "resolution must be"),
        ({"resolution": ".nan"}, "resolution must be"),
        ({"resolution": "0,05"}, "'0,05'"),
        ({"resolution": "[1]"}, "resolution must"),
        ({"resolution": "0.05\nresolution: 0.1"}, "given 2 times"),
        ({"origin": "[0, 0]"}, "three numbers"),
        ({"origin": "[nan, 0, 0]"}, "origin must be finite"),
        ({"origin": "[0, 0, inf]"}, "origin must be finite"),
        ({"origin": "[0, 0, 0"}, "not valid YAML at line"),
        ({"origin": "[" * 5000}, "nested too deeply"),
        ({"negate": "maybe"}, "negate must be"),
        ({"occupied_thresh": "65"}, "thresholds"),
        ({"free_thresh": "0.9"}, "thresholds"),
        ({"mode": "binary"}, "mode must be"),
        ({"image": ""}, "image must"),
        ({"image": "absent.png"}, "'absent.png' is not found"),
        ({"image": '"a\\0b"'}, "is not found"),
        ({"image": "."}, "cannot be read"),
        ({"image": "map.yaml"}, "is not a PGM"),
        ({"other": '"\\UFFFFFFFF"'}, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_impossible_values(write_map, changes, cause):
    check_refused(write_map(**changes), cause)


@pytest.mark.parametrize("file", ["map.png", "map.pgm", "map.bmp", "map.gif", "map.jpg", "map.tif"])
@pytest.mark.parametrize("share", [0, 0.002, 0.01, 0.5, 0.95])
@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow's, about the damage
def test_a_truncated_image(write_map, tmp_path, file, share):
    path = write_map(np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8), file)
    content = (tmp_path / file).read_bytes()
    (tmp_path / file).write_bytes(content[: int(len(content) * share)])
    check_refused(path, "truncated")


def test_files_that_are_not_maps(write_map, tmp_path):
    write_map()
    (tmp_path / "empty.yaml").touch()
    check_refused(tmp_path / "map.png", "give the map's YAML file")
    check_refused(tmp_path / "empty.yaml", "no 'key: value' lines")
    check_refused(tmp_path / "absent.yaml", "No such file")
    check_refused(tmp_path, "is a folder")


def test_a_map_at_the_limit_loads(write_map, tmp_path):
    path, pillows_limit = write_map(file="map.pgm"), Image.MAX_IMAGE_PIXELS
    with (tmp_path / "map.pgm").open("wb") as file:
        file.truncate(file.write(b"P5 16384 16384 255\n") + 16384**2)
    assert load_map(path).data.shape == (16384, 16384)
    assert pillows_limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    "text",
    [
        MOVING_AI,
        MOVING_AI.rstrip(),
        "\ufeff" + MOVING_AI.replace("\n", " \r\n") + "\r\n",
        MOVING_AI.replace("height 2\nwidth 4", "Width  4\n\nHEIGHT\t2"),
    ],
)
def test_moving_ai(tmp_path, text):
    (tmp_path / "a.MAP").write_bytes(text.encode())
    grid = load_map(tmp_path / "a.MAP")
    assert (grid.data.tolist(), grid.resolution) == ([[0] * 4, [100] * 4], 1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (".GS.\n", "", "truncated"),
        (".GS.", ".GS", "row 2 has 3 cells"),
        (".GS.", ".G?.", "row 2 holds '?'"),
        (".GS.", ".GS.\n....", "more rows"),
        ("width 4", "width -4", "'width N'"),
        ("height 2", "height 0", "empty"),
        ("map\n", "", "no line 'map'"),
    ],
)
def test_bad_moving_ai(tmp_path, old, new, cause):
    (tmp_path / "a.map").write_text(MOVING_AI.replace(old, new))
    check_refused(tmp_path / "a.map", cause)
