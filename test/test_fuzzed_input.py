"""Whatever is done to a good file or command line, only the documented error comes of it.

For a longer run, set FUZZ_EXAMPLES.
"""

import gzip
import io
import json
import os
import re
import zipfile
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import repeatable, small_lattice_file
from test_crowd_file import SAME_CROWD
from test_map_files import MAP_YAML
from test_nav2_parameters import COSTMAP, HERE, SECTIONS, flattened, reader
from test_race_and_scenario import MAP, SCENARIO
from test_route_graphs import GRAPHML, OSM, TRIANGLE, edge, geojson
from test_tours import SAME_STOPS

from astar_planner import GridMap, MapError, load_map, load_one_way_zones
from astar_planner.assembly import build_shape
from astar_planner.cli.main import main
from astar_planner.graphs import load_graph
from astar_planner.maps.scenarios import read_scenario
from astar_planner.navigation.request import Nav2Rules, PlanningRequest, PlanningSetup, costmap_for
from astar_planner.navigation.request_file import write_request
from astar_planner.navigation.tours.stops_file import load_stops
from astar_planner.params.costmap_section import read_costmap
from astar_planner.params.node_settings import NodeSettings
from astar_planner.params.planner_section import read_planners
from astar_planner.params.verbatim_yaml import read_sections, saved
from astar_planner.planners.kinematic.lattice.lattice_file import load_lattice
from astar_planner.settings import Settings, ShapeSettings
from astar_planner.sim.carmen import read_scans
from astar_planner.sim.crowd_file import load_crowd

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 100))
# Pillow and Python's parser remark on the damage.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::SyntaxWarning")

WORDS = [
    *("", " ", "\t", "\n", "\r", "\0", "\ufeff", "\xa0", "é", "²", "٣", "~", "~/", ".", "/"),
    *("0", "-1", "1.0", "5e-2", "1,5", "1e308", "-1e308", "1e999", "1e-320", "nan", "-inf"),
    *("9" * 19, "9" * 400, "9" * 5000, "null", "true", "NaN", "[]", "{}", "[[]]", '""', "''"),
    *("[", "]", "{", "}", '"', ":", "- ", "? ", "#", "&a ", "*a", "<<", "!!str ", "---\n", "%"),
    *('"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', "<", "/>", "&#0;", "<graph/>", "<data/>"),
    *("boolean", "int", "double", "undirected"),
]
JSON_VALUES = [
    None,
    True,
    0,
    -1,
    2,
    0.5,
    1e-9,
    1e9,
    1e308,
    10**30,
    float("nan"),
    "",
    "a",
    [],
    [0],
    [[]],
    {},
]
EDITS = st.lists(
    st.tuples(
        st.sampled_from(["replace", "replace", "insert", "repeat", "cut"]),
        st.integers(0, 10_000),
        st.sampled_from([word.encode() for word in WORDS]) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=3,
)
LOG = "# a log\n" + "FLASER 3 1.5 2.5 81.9 0.5 -1.5 0.1 0 0 0 1.0 host 1.0\n" * 2
LANES = geojson(*TRIANGLE, edge(1, 0, cost=7.5, overridable=False))
ZONE = {
    "properties": {"direction": 90, "penalty": 2},
    "geometry": {"type": "MultiPolygon", "coordinates": [[[[0, 0], [2, 0], [2, 1.5], [0, 0]]]]},
}
LATTICE = json.dumps(small_lattice_file())


def edited(content, edits):
    """Whole words and numbers are changed, since a changed byte seldom gets past the parser."""
    parts = re.findall(rb"[\w.-]+|.", content, re.DOTALL)
    for kind, place, word in edits:
        at = place % len(parts)
        parts[at] = {"replace": word, "insert": word + parts[at], "repeat": parts[at] * 2}.get(
            kind, b""
        )
        if kind == "cut":
            del parts[at + 1 : at + 1 + place % 40]
    return b"".join(parts)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    Image.new("L", (4, 3), 254).save(folder / "map.png")
    return folder


def check_read_or_refused(read, path):
    message = None
    try:
        assert read(path) is not None
    except MapError as error:
        message = str(error)
    assert message is None or (message.startswith(f"{path}: ") and "\n" not in message)


FILES = {
    "map.yaml": (load_map, MAP_YAML.encode()),
    "a.map": (load_map, MAP.encode()),
    "a.scen": (lambda path: read_scenario(path, GridMap(np.zeros((4, 5)))), SCENARIO.encode()),
    "a.log": (read_scans, LOG.encode()),
    "a.log.gz": (read_scans, gzip.compress(LOG.encode(), mtime=0)),
    "a.geojson": (load_graph, LANES.encode()),
    "a.graphml": (load_graph, GRAPHML.encode()),
    "a.osm": (load_graph, OSM.format("path", '<tag k="oneway" v="yes"/>').encode()),
    "zones.geojson": (load_one_way_zones, json.dumps({"features": [ZONE]}).encode()),
    "stops.csv": (load_stops, SAME_STOPS["excel.csv"].encode()),
    "stops.yaml": (load_stops, (SAME_STOPS["keys.yml"] + "---\n").encode()),
    "poses.yaml": (load_stops, SAME_STOPS["echo.yaml"].encode()),
    "crowd.txt": (load_crowd, SAME_CROWD["eth.txt"].encode()),
    "crowd.csv": (load_crowd, SAME_CROWD["excel.CSV"].encode()),
    "lattice.json": (load_lattice, LATTICE.encode()),
    "params.yaml": (read_sections, (HERE / "nav2_params.yaml").read_bytes()[:600]),
}


@pytest.mark.parametrize("name", FILES)
@repeatable(EXAMPLES)
@given(edits=EDITS)
def test_an_edited_file(folder, name, edits):
    read, content = FILES[name]
    (folder / name).write_bytes(edited(content, edits))
    check_read_or_refused(read, folder / name)


@pytest.mark.parametrize("ending", ["png", "pgm", "bmp", "gif", "jpg", "tif", "tga"])
@repeatable(EXAMPLES)
@given(damage=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_image(folder, ending, damage):
    image = folder / f"damaged.{ending}"
    Image.fromarray(np.arange(48, dtype=np.uint8).reshape(6, 8)).save(image)
    content = bytearray(image.read_bytes())
    for place, byte in damage.items():
        content[place % len(content)] = byte
    image.write_bytes(content)
    (folder / "image.yaml").write_text(MAP_YAML.replace("map.png", image.name))
    with pytest.MonkeyPatch.context() as patch:  # a damaged size within the limit is only slow
        patch.setattr("astar_planner.maps.grid_map.MAX_CELLS", 1 << 20)
        check_read_or_refused(load_map, folder / "image.yaml")


@pytest.fixture(scope="module")
def saved_request(folder):
    """The members of one that has lanes, zones and motion primitives."""
    files = {
        "route_graph": "a.geojson",
        "one_way_zones": "zones.geojson",
        "lattice_filepath": "lattice.json",
        "speed_mask": "map.yaml",
    }
    for name in files.values():
        (folder / name).write_bytes(FILES[name][1])
    settings = Settings(timeout=1, **{key: str(folder / name) for key, name in files.items()})
    rules = Nav2Rules(0.01, keeps_approach_heading=False, is_plugin=False)
    costmap = costmap_for(GridMap(np.zeros((50, 50)), 0.1, (-0.5, -0.5)), settings, rules)
    setup = PlanningSetup(costmap, settings, nav2=rules)
    write_request(PlanningRequest(setup, (0, 0, 0), ((2, 0, 0),)), content := io.BytesIO())
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@repeatable(EXAMPLES)
@given(st.randoms(use_true_random=True))
def test_any_value_in_a_saved_request(folder, saved_request, random):
    owner = header = json.loads(saved_request["request.json"])
    while True:
        key = random.choice([*owner] if isinstance(owner, dict) else range(len(owner)))
        if not (isinstance(owner[key], dict | list) and owner[key] and random.random() < 0.85):
            break
        owner = owner[key]
    owner[key] = random.choice(JSON_VALUES)
    with zipfile.ZipFile(file := folder / "request.zip", "w") as archive:
        for name, content in (saved_request | {"request.json": json.dumps(header)}).items():
            archive.writestr(name, content)
    status, errors = run_quietly(["plan", str(file)])
    assert len(errors) == bool(status)
    assert status != 2 or f"{file}: " in errors[0]


def run_quietly(words):
    """The exit status, and the lines on stderr."""
    with redirect_stderr(io.StringIO()) as errors, redirect_stdout(io.StringIO()):
        return main(words), errors.getvalue().splitlines()


@repeatable(EXAMPLES)
@given(edits=EDITS)
def test_a_rewritten_parameter_file_reads_the_same(folder, edits):
    (folder / "params.yaml").write_bytes(edited(FILES["params.yaml"][1], edits))
    try:
        sections = read_sections(folder / "params.yaml")
    except MapError:
        return
    assert read_sections(saved(sections)) == sections


def refusal_by(function, *arguments):
    try:
        function(*arguments)
    except ValueError as error:
        return str(error)
    return None


@repeatable(3 * EXAMPLES)
@given(EDITS)
def test_an_edited_footprint(edits):
    text = edited(b"[[0.3, 0.2], [-0.3, 0.2], [0, -0.2]]", edits).decode(errors="replace")
    message = refusal_by(build_shape, ShapeSettings(footprint=text))
    assert message is None or message.startswith("footprint")


PLANNERS = SECTIONS["planner_server"]["ros__parameters"]
VALUES = st.sampled_from([*WORDS, None, True, ["a"], [1], [""]]) | st.floats() | st.integers()


@pytest.mark.parametrize(
    ("read", "section"),
    [(read_planners, PLANNERS), (read_costmap, COSTMAP), (lambda r: r.group(NodeSettings), {})],
    ids=["planners", "costmap", "node"],
)
@repeatable(EXAMPLES)
@given(place=st.integers(0, 1000), value=VALUES)
def test_any_value_of_any_parameter(read, section, place, value):
    read(clean := reader(section))
    names = sorted(clean.names | dict(flattened(section)).keys())
    message = refusal_by(read, reader(section, {names[place % len(names)]: value}))
    assert message is None or len(message.splitlines()) == 1


POINT = "--robot-radius 0 --footprint-padding 0"
COMMANDS = [
    f"plan a.map --start 0.5 0.5 0 --goal 4.5 0.5 0 {POINT} --tolerance 0 --weight 1 --timeout 1",
    f"plan a.map --start 0.5 0.5 --goal 4.5 0.5 0 {POINT} --planner hybrid --turning-radius 0",
    "race a.map --start 0.5 0.5 --goal 4.5 0.5 --planners astar:weight=2 --plot a.png",
    "scenario a.map a.scen --planner ara --initial-weight 2 --csv a.csv",
    "route a.geojson --from 0 --to-point 3 4 --planner alt --json",
    "replay a.log --goal 1 -1.5 0 --range-max 2 --resolution 0.1",
    "drive a.map --start 0.5 0.5 --goal 0.5 0.5 --obstacle 4 3 0.1 --robot burger --seed 1",
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
@repeatable(EXAMPLES // 4)
@given(place=st.integers(0, 1000), word=st.sampled_from(WORDS))
def test_any_word_in_any_place_of_a_command(folder, command, place, word):
    for name in ("a.map", "a.scen", "a.log", "a.geojson"):
        (folder / name).write_bytes(FILES[name][1])
    words = command.split()
    values = [at for at, old in enumerate(words) if not old.startswith("--")]
    words[values[place % len(values)]] = word
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        status, errors = run_quietly(words)
    assert (status, len(errors)) in [(0, 0), (1, 1), (2, 1)]
