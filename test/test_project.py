"""The layout and the docs keep their promises."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import write_settings_page

from astar_planner.cli.demo import DEMO_MAP
from astar_planner.settings import Settings

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "astar_planner"
LAYERS = [
    *("__main__", "ros", "cli", "viz", "sim", "__init__", "assembly"),
    *("navigation", "planners", "graphs", "costmap", "maps", "settings", "geometry", "errors"),
]
LIBRARIES = {
    "numpy",
    "PIL",
    "yaml",
    "matplotlib",
    "tqdm",
    "networkx",
    "osmium",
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
    sources = [path for path in PACKAGE.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxd")]
    assert len(sources) > 30
    for path in sources:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports_of(path):
            top, below, *_ = [*name.split("."), "__init__"]
            assert layer == "ros" or top in LIBRARIES, f"{path} imports {name}"
            if top == "astar_planner":
                assert LAYERS.index(below) >= LAYERS.index(layer), f"{path} imports {name}"


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/replanning.md",
        "docs/hybrid.md",
        "docs/planners.md",
        "docs/graphs.md",
    ],
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(DEMO_MAP.parent, tmp_path / "astar_planner/demo_map")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "script", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_the_examples_run(script, tmp_path):
    ended = subprocess.run(
        [sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (ended.returncode, ended.stderr, bool(ended.stdout)) == (0, "", True)


def test_the_settings_page_matches_the_settings():
    page = (ROOT / "docs/settings.md").read_text()
    assert page == write_settings_page.page(), "run tools/write_settings_page.py"
    assert all(rule.help in page for rule in Settings.rules().values())
