"""Each limit in docs/maps.md is kept by a process that has little memory and little time."""

import gzip
import os
import struct
import subprocess
import sys
import zlib

import pytest
from test_map_files import MAP_YAML, MOVING_AI
from test_route_graphs import GRAPHML, OSM, edge, geojson, point

pytestmark = pytest.mark.caps_memory

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PATIENCE = 120  # seconds
# Each would take address space, for its stack and its own heap.
FEW_THREADS = {"MALLOC_ARENA_MAX": "1", "OSMIUM_POOL_THREADS": "1"}
# The cap comes after the imports, whose address space differs between machines.
CAPPED = """
import resource, sys
import networkx, osmium, tqdm
import astar_planner.maps.map_server, astar_planner.viz.animation
from astar_planner.cli.main import main
from astar_planner.planners.kinematic.lattice.lattice_file import load_lattice
from astar_planner.params.verbatim_yaml import read_sections

with open("/proc/self/statm") as statm:
    cap = int(statm.read().split()[0]) * resource.getpagesize() + (256 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
readers = {"lattice": load_lattice, "parameters": read_sections}
for command in sys.stdin:
    words = command.split()
    try:
        readers[words[0]](words[1]) if words[0] in readers else main(words)
    except ValueError as error:
        print(error, file=sys.stderr)
"""
ENDS = "--start 0 0 --goal 1 1"
FILES = {  # name: the command that reads it, and its limit
    "a.yaml": (f"plan a.yaml {ENDS}", 64 * KIB, "64 KiB"),
    "map.png": (f"plan good.yaml {ENDS}", 4 * GIB, "4 GiB"),
    "a.map": (f"plan a.map {ENDS}", GIB, "1 GiB"),
    "a.scen": ("scenario good.map a.scen", 64 * MIB, "64 MiB"),
    "a.log": ("replay a.log", GIB, "1 GiB"),
    "a.geojson": ("route a.geojson --from 0 --to 1", 64 * MIB, "64 MiB"),
    "a.graphml": ("route a.graphml --from 0 --to 1", GIB, "1 GiB"),
    "a.osm.gz": ("route a.osm.gz --from 0 --to 1", 2 * GIB, "2 GiB"),
    "stops.csv": ("tour good.map stops.csv", MIB, "1 MiB"),
    "zones.json": (f"plan good.map {ENDS} --one-way-zones zones.json", 64 * MIB, "64 MiB"),
    "request.zip": ("plan request.zip", GIB, "1 GiB"),
    "crowd.txt": ("drive --crowd crowd.txt", 64 * MIB, "64 MiB"),
    "lattice.json": ("lattice lattice.json", 64 * MIB, "64 MiB"),
    "params.yaml": ("parameters params.yaml", MIB, "1 MiB"),
}


@pytest.fixture
def check_refused(tmp_path):
    """Takes commands, and the words that the one line of each must hold."""
    pytest.importorskip("osmium")
    (tmp_path / "good.yaml").write_text(MAP_YAML)
    (tmp_path / "good.map").write_text(MOVING_AI)

    def check(causes):
        ended = subprocess.run(
            [sys.executable, "-c", CAPPED],
            input="\n".join(causes),
            cwd=tmp_path,
            env=os.environ | FEW_THREADS | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        lines = ended.stderr.splitlines()
        assert (ended.returncode, len(lines)) == (0, len(causes)), ended.stderr
        for line, cause in zip(lines, causes.values(), strict=True):
            assert cause in line

    return check


def test_a_byte_over_each_limit(check_refused, tmp_path):
    for name, (_, size, _) in FILES.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size + 1)  # sparse, so it takes no room
    check_refused({command: f"over the limit of {shown}" for command, _, shown in FILES.values()})


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
def test_a_pipe_or_an_endless_file(check_refused, tmp_path, make):
    for name in FILES:
        make(tmp_path / name)
    check_refused({command: "a pipe or a device" for command, _, _ in FILES.values()})


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, *chunks):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + png_chunk(b"IDAT", b"")


def test_huge_declared_sizes(check_refused, tmp_path):
    images = {
        "a.pgm": b"P5 16385 16384 255\n",
        "a.png": png(2**31 - 1, 2**31 - 1),
        "b.png": png(1, 1, png_chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(50 * MIB)))),
    }
    for name, content in images.items():
        (tmp_path / name).write_bytes(content)
        (tmp_path / f"{name}.yaml").write_text(MAP_YAML.replace("map.png", name))
    (tmp_path / "a.map").write_text("height 99999\nwidth 99999\nmap\n")
    (tmp_path / "b.map").write_text("height 16384\nwidth 16384\nmap\n")
    (tmp_path / "a.log").write_text("FLASER 100000001 1 0 0 0\n")
    (tmp_path / "b.log").write_text("FLASER 1 1 0 0 0\nFLASER 1 1 1e6 1e6 0\n")
    (tmp_path / "a.geojson").write_text(geojson(point(0, 0, 0), point(1, 7.1e6, 0), edge(0, 1)))
    (tmp_path / "map.png").write_bytes(b"P5 3000 1 255\n" + bytes(3000))
    (tmp_path / "fine.yaml").write_text(MAP_YAML.replace("0.05", "0.001"))
    corners = ",".join(f"[{number},0]" for number in range(1025))
    check_refused(
        {
            f"plan a.pgm.yaml {ENDS}": "too large: 16385 x 16384",
            f"plan a.png.yaml {ENDS}": "too large: 2147483647 x",
            f"plan b.png.yaml {ENDS}": "cannot be read",
            f"plan a.map {ENDS}": "too large: 99999 x 99999",
            f"plan b.map {ENDS}": "truncated",
            "replay a.log": "100,000,000 beams",
            "replay b.log": "the map is too large",
            f"plan good.map {ENDS} --route-graph a.geojson": "km of lanes, the limit",
            f"plan fine.yaml {ENDS} --inflation-radius 100": "2048 cells",
            f"plan good.map {ENDS} --footprint [{corners}]": "3 to 1024",
            f"plan good.map {ENDS} --footprint {'[' * 65_537}": "65,536 characters",
        }
    )


@pytest.mark.slow
def test_aliases_entities_and_deep_nesting(check_refused, tmp_path):
    levels = range(1, 30)
    aliases = "a0: &a0 {b: 1}\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in levels)
    entities = "".join(f'<!ENTITY a{n} "&a{n - 1};&a{n - 1};">' for n in levels)
    doctype = f'<!DOCTYPE a [<!ENTITY a0 "text">{entities}]>'
    files = {
        "aliases.yaml": aliases + MAP_YAML.replace("[-1.0, 2.0, 0.0]", "*a29"),
        "merges.yaml": aliases.replace("[", "{<<: [").replace("]", "]}"),
        "loop.yaml": "a: &a {b: *a}",
        "deep.yaml": "[" * 60_000,
        "deep.json": "[" * MIB,
        "deep.graphml": "<a>" * 100_000 + "</a>" * 100_000,
        "a.graphml": doctype + GRAPHML.replace("epsg:32610", "&a29;"),
        "a.osm": doctype + OSM.partition("?>")[2].format("&a29;", ""),
        "a.scen": "a\n" * (30 * MIB),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "map.png").touch()
    check_refused(
        {
            f"plan aliases.yaml {ENDS}": "origin must be a list of three numbers",
            f"plan deep.yaml {ENDS}": "nested too deeply",
            "parameters aliases.yaml": "200,000 values",
            "parameters merges.yaml": "200,000 values",
            "parameters loop.yaml": "50 levels",
            "parameters deep.yaml": "50 levels",
            "lattice deep.json": "not JSON",
            "route deep.json --from 0 --to 1": "not JSON",
            "route deep.graphml --from 0 --to 1": "not GraphML",
            "route a.graphml --from 0 --to 1": "not GraphML",
            "route a.osm --from 0 --to 1": "no OpenStreetMap extract",
            "scenario good.map a.scen": "line 1",
            f"plan good.map {ENDS} --footprint {'[' * 60_000}": "footprint must look like",
            f"plan good.map {ENDS} --footprint {'1+' * 30_000}1": "footprint must look like",
        }
    )


@pytest.mark.slow
def test_archives_that_unpack_to_far_more(check_refused, tmp_path):
    """Packed pieces may follow each other in one file, which makes these quick to write."""
    blanks = gzip.compress(b"\n" * MIB)
    files = {
        "blanks.gz": blanks * 1025,
        "scans.gz": gzip.compress(b"FLASER 0 0 0 0\n" * 1001) * 1000,
        "beams.gz": gzip.compress(b"FLASER 100000 " + b"1 " * 100_003 + b"\n") * 1001,
        "line.gz": gzip.compress(b"1" * (MIB + 1)),
        "a.osm.gz": gzip.compress(b'<osm version="0.6">')
        + gzip.compress(b" " * MIB) * 300
        + gzip.compress(b"</osm>"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    check_refused(
        {
            "replay blanks.gz": "unpacked, it is over the limit of 1 GiB",
            "replay scans.gz": "1,000,000 scans",
            "replay beams.gz": "100,000,000 beams",
            "replay line.gz": "line 1 is over the limit",
            "route a.osm.gz --from 0 --to 1": "no way with a 'highway' tag",
        }
    )


def test_a_file_within_its_limit_that_the_memory_cannot_hold(check_refused, tmp_path):
    (tmp_path / "a.json").write_text("[" + "[]," * (10 * MIB) + "0]")
    check_refused({"lattice a.json": "a.json: it is too large for this computer's memory"})
