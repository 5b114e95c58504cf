"""The layout and the docs keep their promises."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import write_settings_page

from astar_planner.cli.demo import DEMO_MAP
from astar_planner.cli.main import main
from astar_planner.settings import Settings

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "astar_planner"
SOURCES = [path for path in PACKAGE.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxd")]
LAYERS = [
    *("__main__", "ros", "cli", "params", "viz", "sim", "fleet", "__init__", "navigation"),
    *("assembly", "site_files", "control", "planners", "graphs", "costmap", "perception", "search"),
    *("maps", "robot", "settings", "geometry", "errors"),
]
LIBRARIES = {
    "numpy",
    "PIL",
    "yaml",
    "matplotlib",
    "tqdm",
    "networkx",
    "osmium",
    "rosbags",
    "astar_planner",
    *sys.stdlib_module_names,
}


def imports_of(path):
    if path.suffix != ".py":
        return re.findall(r"^from (astar_planner\S*) c?import", path.read_text(), re.MULTILINE)
    nodes = list(ast.walk(ast.parse(path.read_text())))
    return [node.module for node in nodes if isinstance(node, ast.ImportFrom)] + [
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    ]


def test_imports_point_down_and_only_ros_imports_ros():
    assert len(SOURCES) > 30
    for path in SOURCES:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports_of(path):
            top, below, *_ = [*name.split("."), "__init__"]
            assert layer == "ros" or top in LIBRARIES, f"{path} imports {name}"
            if top == "astar_planner":
                assert LAYERS.index(below) >= LAYERS.index(layer), f"{path} imports {name}"


def test_a_private_module_is_imported_only_from_its_own_folder_or_beneath():
    private = []
    for path in SOURCES:
        importer = ".".join(path.relative_to(ROOT).parts[:-1]) + "."
        pattern = r"^ *from (astar_planner\S*) c?import (?:\(([^)]*)\)|(.*))"
        for module, wrapped, plain in re.findall(pattern, path.read_text(), re.MULTILINE):
            for name in re.findall(r"\w+", wrapped or plain):
                folder, is_private, _ = f"{module}.{name}".partition("._")
                private += [(importer, folder + ".")] * bool(is_private)
    assert len(private) > 30
    assert [pair for pair in private if not pair[0].startswith(pair[1])] == []


def test_no_two_types_share_a_name():
    places = defaultdict(set)
    pattern = r"^ *(?:c?p?def )?(?:class|struct|enum) _?(\w+) ?[(:]|^_?(\w+): TypeAlias"
    for path in SOURCES:
        for names in re.findall(pattern, path.read_text(), re.MULTILINE):
            places["".join(names)].add(path.with_suffix(""))  # a .pxd declares its .pyx's classes
    assert len(places) > 150
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/replanning.md",
        "docs/moving-world.md",
        "docs/hybrid.md",
        "docs/planners.md",
        "docs/graphs.md",
        "docs/site.md",
        "docs/fleet.md",
        "docs/mapf.md",
        "docs/architecture.md",
    ],
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(DEMO_MAP.parent, tmp_path / "astar_planner/demo_map")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out


def test_the_readmes_commands_run(tmp_path, monkeypatch):
    shutil.copytree(DEMO_MAP.parent, tmp_path / "astar_planner/demo_map")
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^astar-planner (.*)", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert {main(shlex.split(command, comments=True)) for command in commands} == {0}
    assert {file.name for file in tmp_path.glob("*.*")} == {"path.png", "race.gif", "fleet.gif"}


def test_links_between_the_docs_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    for page in pages:
        for link in re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', page.read_text()):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {link}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, f"{page.name}: {link}"
    assert all(f"docs/{page.name}" in pages[0].read_text() for page in pages[1:])


def test_the_troubleshooting_page_quotes_real_messages():
    source = "".join(path.read_text() for path in [*PACKAGE.rglob("*.py"), ROOT / "setup.py"])
    cells = re.findall(
        r"^\| (`.*?) \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE
    )
    quoted = re.findall(r"`(.*?)`", "".join(cells))
    assert len(quoted) > 20
    assert [words for words in quoted if words not in source] == []


def test_package_xml_names_every_ros_package_that_is_imported():
    declared = set(re.findall(r"<exec_depend>(.*?)<", (ROOT / "package.xml").read_text()))
    files = [*(PACKAGE / "ros").rglob("*.py"), *(ROOT / "launch").glob("*.py")]
    imported = {name.split(".")[0] for path in files for name in imports_of(path)} - LIBRARIES
    assert imported - declared == {"tf2_ros"}  # whose package is tf2_ros_py


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_the_examples_run(script, tmp_path, monkeypatch):
    if "ompl" in imports_of(script):
        assert "ompl" in script.name, "where OMPL is not built, its tests are left out by name"
        pytest.importorskip("ompl.base")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # other tests have the other cores
    ended = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (ended.returncode, ended.stderr, bool(ended.stdout)) == (0, "", True)


def test_the_settings_page_matches_the_settings():
    page = (ROOT / "docs/settings.md").read_text()
    assert page == write_settings_page.page(), "run tools/write_settings_page.py"
    assert all(rule.help in page for rule in Settings.rules().values())
