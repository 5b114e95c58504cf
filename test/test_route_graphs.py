"""Route graphs: their files, their searches against SciPy, and the command line."""

import gzip
import json
import math
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import shared_data
from hypothesis import given
from PIL import Image
from scenes import repeatable, seeds
from scipy.sparse import csgraph, csr_matrix
from shared_data import DATA, needs_data

from astar_planner import MapError, NoPathError
from astar_planner.cli.main import main
from astar_planner.graphs import RouteGraph, load_graph, make_router
from astar_planner.graphs._contraction import Contraction
from astar_planner.graphs.routers import ROUTERS

OSM = """<?xml version="1.0" encoding="UTF-8"?><osm version="0.6">
<node id="1" lat="60" lon="0"/><node id="2" lat="60" lon="0.002"/>
<node id="3" lat="60.001" lon="0.002"/>
<way id="7"><nd ref="1"/><nd ref="2"/><nd ref="99"/><nd ref="3"/><tag k="highway" v="{}"/>{}</way>
<way id="8"><nd ref="1"/><nd ref="3"/><tag k="waterway" v="canal"/></way></osm>"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="x" for="node" attr.name="x" attr.type="string"/>
<key id="y" for="node" attr.name="y" attr.type="string"/>
<key id="l" for="edge" attr.name="length" attr.type="string"/>
<key id="c" for="graph" attr.name="crs" attr.type="string"/>
<graph edgedefault="directed"><node id="1"><data key="x">500000</data><data key="y">0</data></node>
<node id="b"><data key="x">500003</data><data key="y">4</data></node>
<edge source="1" target="b" id="0"><data key="l">9</data></edge>
<edge source="1" target="b" id="1"><data key="l">6</data></edge>
<data key="c">epsg:32610</data></graph></graphml>"""


def point(name, x, y, **more):
    return {
        "properties": {"id": name, **more},
        "geometry": {"type": "Point", "coordinates": [x, y]},
    }


def edge(tail, head, **more):
    return {
        "properties": {"startid": tail, "endid": head, **more},
        "geometry": {"type": "MultiLineString"},
    }


def geojson(*features):
    return json.dumps({"features": features}, indent=1)


TRIANGLE = [point(0, 0, 0), point(1, 3, 4), point(2, 3, 0), edge(0, 1), edge(0, 2), edge(2, 1)]


def least_costs(graph, sources):
    cheapest = {}
    for *ends, cost, closed in zip(
        graph.tails, graph.heads, graph.costs, graph.is_closed, strict=True
    ):
        if not closed:
            cheapest[tuple(ends)] = min(cost, cheapest.get(tuple(ends), math.inf))
    ends = np.array(list(cheapest), int).reshape(-1, 2)
    matrix = csr_matrix((list(cheapest.values()), tuple(ends.T)), (len(graph.ids),) * 2)
    return csgraph.dijkstra(matrix, indices=sources)


def check(routers, graph, sources, goals):
    for start, costs, row in zip(sources, least_costs(graph, sources), goals, strict=True):
        for goal in row:
            for router in routers:
                ends = graph.ids[start], graph.ids[goal]
                if costs[goal] == math.inf:
                    with pytest.raises(NoPathError):
                        router.route(*ends)
                    continue
                route = router.route(*ends)
                assert math.isclose(route.cost, costs[goal], rel_tol=1e-9)
                assert math.isclose(graph.costs[route.edges].sum(), route.cost, rel_tol=1e-9)
                assert np.array_equal(
                    np.append(graph.tails[route.edges], goal),
                    np.append(start, graph.heads[route.edges]),
                )
                assert not graph.is_closed[route.edges].any()


@pytest.mark.parametrize("path", shared_data.files("graphs/*/*"))
def test_every_search_gives_scipys_cost_on_the_samples(path):
    if ".osm" in path.name:
        pytest.importorskip("osmium")
    graph, rng = load_graph(path), np.random.default_rng(0)
    routers, nodes = [make_router(name, graph) for name in ROUTERS], len(graph.ids)
    check(routers, graph, rng.integers(nodes, size=200), rng.integers(nodes, size=(200, 5)))
    graph.is_closed[rng.integers(len(graph.tails), size=20)] = True
    check(routers, graph, rng.integers(nodes, size=20), rng.integers(nodes, size=(20, 5)))


def test_a_hierarchy_whose_core_is_too_dense_to_contract():
    rng, nodes = np.random.default_rng(0), 600
    edges = rng.integers(nodes, size=(6 * nodes, 2))
    graph = RouteGraph(range(nodes), rng.random((nodes, 2)), edges, rng.uniform(1, 9, len(edges)))
    contraction = Contraction(nodes, graph.tails, graph.heads, graph.costs)
    while not contraction.advance(nodes):
        pass
    ranks, _ = contraction.result()
    assert nodes / 10 < (ranks == ranks.max()).sum() < nodes
    check([make_router("ch", graph)], graph, np.arange(30), rng.integers(nodes, size=(30, 10)))


@repeatable(200)
@given(seeds)
def test_any_costs_and_any_closures(seed):
    rng = np.random.default_rng(seed)
    nodes = rng.integers(1, 40)
    edges = rng.integers(
        nodes, size=(rng.integers(0, 4 * nodes), 2)
    )  # with loops and parallel ones
    points = rng.uniform(-90, 90, (nodes, 2)).round(rng.choice([-2, 3])).clip(-90, 90)
    costs = [None, rng.integers(0, 3, len(edges)), 10 ** rng.uniform(-3, 6, len(edges))][
        rng.integers(3)
    ]
    graph = RouteGraph(range(nodes), points, edges, costs, is_geographic=rng.random() < 0.5)
    graph.is_closed[:] = rng.random(len(edges)) < 0.3  # while they prepare, too
    routers = [make_router(name, graph) for name in ROUTERS]
    for share in (0, 0.2):
        graph.is_closed[:] = rng.random(len(edges)) < share
        check(routers, graph, rng.integers(nodes, size=4), rng.integers(nodes, size=(4, 4)))


@needs_data
def test_the_samples_have_their_published_sizes():
    pytest.importorskip("osmium")
    sizes = {
        "depot_graph.geojson": (34, 78),
        "warehouse_graph.geojson": (96, 172),
        "piedmont.graphml": (353, 948),
    }
    for name, size in sizes.items():
        graph = load_graph(next(DATA.glob(f"graphs/*/{name}")))
        assert (len(graph.ids), len(graph.tails)) == size
    # OSMnx's lengths follow the road, so a straight one has just ours.
    assert np.sort(graph.costs / np.maximum(graph.lengths, 1e-9))[50] == pytest.approx(1, abs=1e-4)
    monaco = DATA / "graphs/roads/monaco.osm.gz"
    ways = ElementTree.fromstring(gzip.decompress(monaco.read_bytes())).iterfind(
        "way/tag[@k='highway']/.."
    )
    assert set(load_graph(monaco).ids) == {
        int(node.get("ref")) for way in ways for node in way.iter("nd")
    }


@pytest.mark.parametrize(
    ("highway", "tag", "expected"),
    [
        ("path", "", [(1, 2), (2, 1)]),
        ("path", 'k="oneway" v="yes"', [(1, 2)]),
        ("path", 'k="oneway" v="-1"', [(2, 1)]),
        ("primary", 'k="junction" v="roundabout"', [(1, 2)]),
        ("motorway", "", [(1, 2)]),
        ("motorway", 'k="oneway" v="no"', [(1, 2), (2, 1)]),
    ],
)
def test_an_extracts_one_way_streets(tmp_path, highway, tag, expected):
    pytest.importorskip("osmium")
    (path := tmp_path / "Stra ße.OSM").write_text(OSM.format(highway, tag and f"<tag {tag}/>"))
    graph = load_graph(path)
    assert [
        (graph.ids[a], graph.ids[b]) for a, b in zip(graph.tails, graph.heads, strict=True)
    ] == expected
    assert graph.costs[0] == pytest.approx(111.195, abs=1e-3)  # as 0.001 degrees at the equator
    assert graph.nearest(0.0021, 60.0009) == (3, pytest.approx(12.43, abs=0.01))


def test_projected_graphml_with_parallel_edges(tmp_path):
    (path := tmp_path / "a.graphml").write_text(GRAPHML)
    graph = load_graph(path)
    router = make_router("ch", graph)
    assert (graph.is_geographic, router.route(1, "b").cost) == (False, 6)
    graph.close(1, "b")
    with pytest.raises(NoPathError):
        router.route(1, "b")
    graph.reopen(1, "b")
    assert router.route(1, "b").nodes == [1, "b"]
    with pytest.raises(ValueError, match="no edge leads"):
        graph.close("b", 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_geojson_as_people_save_it(tmp_path, encoding):
    lanes = [
        edge("0", 1.0, cost="9"),
        edge(0, 2, cost=1, overridable=True),
        edge(2, 1, cost=0.0),
        edge(1, 0, cost=2, overridable=False),
    ]
    lanes.append({"geometry": None, "properties": None})
    text = geojson(
        *lanes, point("0", "0", 0, frame="map"), point(1.0, 3, 4, frame=None), point(2, 3, 0)
    )
    (path := tmp_path / "a.GeoJSON").write_text(text, encoding=encoding, newline="\r\n")
    graph = load_graph(path)
    assert (graph.ids, graph.costs.tolist()) == ([0, 1, 2], [9, 3, 4, 2])


def test_geojson_in_capitals_and_with_other_shapes(tmp_path):
    long_id = 2**53 + 1
    lanes = [
        edge(0, str(long_id), cost=9, overridable="No"),
        edge(long_id, 0, cost=9, overridable="1") | {"geometry": None},
        {"geometry": {"type": "Polygon"}, "properties": {}},
    ]
    text = geojson(point(0, 0, 0), point(long_id, 3, 4), *lanes)
    (path := tmp_path / "a.json").write_text(re.sub('"[^"]+"', lambda word: word[0].upper(), text))
    graph = load_graph(path)
    assert (graph.ids, graph.costs.tolist()) == ([0, long_id], [9, 5])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.geojson").write_text(geojson(*TRIANGLE))
    (tmp_path / "a.osm").write_text(OSM.format("path", ""))
    return lambda arguments: (main(arguments.split()), *capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("b.geojson", "{", "not JSON"),
        ("b.geojson", "[" * 100_000, "not JSON"),
        ("b.geojson", "[]", "no list of 'features'"),
        ("b.geojson", geojson(), "no nodes"),
        ("b.geojson", geojson(3), "feature 1 is malformed"),
        ("b.geojson", geojson(point(None, 0, 0)), "whole number, got null"),
        (
            "b.geojson",
            geojson({"geometry": {"type": "LineString"}, "properties": {}}),
            "has no 'startid'",
        ),
        ("b.geojson", geojson(*TRIANGLE).replace("MultiLineString", "Line"), "got 'Line'"),
        ("b.geojson", geojson(*TRIANGLE, edge(1, 0, cost=1, overridable="?")), "overridable"),
        (
            "b.geojson",
            geojson(point(0, 1, 2) | {"geometry": {"type": "Point", "coordinates": "12"}}),
            "must be [x, y]",
        ),
        ("b.geojson", geojson(*TRIANGLE, point(2, 0, 0)), "two nodes have the id 2"),
        ("b.geojson", geojson(*TRIANGLE, edge(0, 9)), "from 0 to 9 names a node"),
        ("b.geojson", geojson(*TRIANGLE, edge(1, 0, cost=-1)), "from 1 to 0 must cost"),
        ("b.geojson", geojson(*TRIANGLE, edge(1, 0, cost=math.nan)), "got nan"),
        (
            "b.geojson",
            geojson(point(0, 0, 0), point(1, None, 0)),
            "feature 2 is malformed: its x coordinate must be a number, got null",
        ),
        ("b.geojson", geojson(point(0, 0, "1,5")), 'y coordinate must be a number, got "1,5"'),
        ("b.geojson", geojson(point(0, [0, 0], [1, 1])), "must be a number, got [0, 0]"),
        ("b.geojson", geojson(point(0, True, 0)), "must be a number, got true"),
        ("b.geojson", geojson(*TRIANGLE, edge(1, 0, cost="high")), "its cost must be a number"),
        ("b.geojson", geojson(point(0, math.nan, 0)), "node 0 is not finite"),
        ("b.geojson", geojson(*TRIANGLE, point(3, 0, 0, frame="odom")), "several frames"),
        ("b.graphml", GRAPHML[:300], "not GraphML"),
        (
            "b.graphml",
            GRAPHML.replace('<data key="l">9</data>', ""),
            "needs a number called 'length'",
        ),
        ("b.graphml", GRAPHML.replace("32610", "4326"), "no longitude and latitude"),
        ("b.osm", OSM[:200], "no OpenStreetMap extract"),
        ("b.osm", OSM.replace("highway", "x"), "no way with a 'highway' tag"),
        ("b.osm", OSM.replace('"2"', '"-2"'), "negative ids"),
        ("b.osm.pbf", "text", "no OpenStreetMap extract"),
        ("b.osm.gz", "", "b.osm.gz"),
        ("b.txt", "", "must end in .geojson"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_one_line(run, tmp_path, name, text, words):
    if ".osm" in name:
        pytest.importorskip("osmium")
    (tmp_path / name).write_text(text)
    status, _, error = run(f"route {name} --from 0 --to 1")
    assert (status, error.count("\n"), name in error, words in error) == (2, 1, True, True), error


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("route a.geojson --from 1 --to 0", 1, "no open edges lead from 1 to 0"),
        ("route a.geojson --from 1 --to 7", 2, "--to: the graph has no node 7"),
        ("route a.geojson --from 1", 2, "--to"),
        ("route a.geojson --from 0 --to 1 --planner jps", 2, "--planner must be"),
        ("route a.geojson --from 0 --to-point nan 1", 2, "--to-point"),
        ("route a.osm --from 1 --to-point 60 0", 2, "longitude comes first"),
        ("route none.osm --from 1 --to 2", 2, "No such file"),
        ("race a.geojson --planners theta", 2, "on a graph"),
        ("race a.geojson --weight 2", 2, "no meaning on a graph"),
    ],
)
def test_a_failure_is_one_line(run, arguments, status, words):
    if ".osm" in arguments:
        pytest.importorskip("osmium")
    ended, _, error = run(arguments)
    assert (ended, error.count("\n"), words in error) == (status, 1, True), error


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "osmium", None)
    with pytest.raises(MapError, match="pip install osmium"):
        load_graph("a.osm")


def test_route_and_race(run):
    status, out, _ = run(
        "route a.geojson --from-point -1e-3 -.5 --to=1 --planner ALT --json --plot a.png"
    )
    answer = json.loads(out)
    assert (status, answer["nodes"], answer["points"], answer["cost"]) == (
        0,
        [0, 1],
        [[0, 0], [3, 4]],
        5,
    )
    assert Image.open("a.png").width > 500
    status, out, _ = run("race a.geojson --from 0 --to 1 --planners dijkstra astar alt ch")
    assert (status, out.count("cost 5.0")) == (0, 4)
    pytest.importorskip("osmium")
    assert run("race a.osm")[0] == 0
    with Image.open("race.gif") as gif:
        assert gif.n_frames > 1
