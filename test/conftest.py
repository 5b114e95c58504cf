"""Fits the tests to where they run: in CI, under `colcon test`, or in their short form."""

import os
import shutil
import sys
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
IS_COLCON = "COLCON" in os.environ
IS_SHORT = bool(os.environ.get("SHORT_TESTS"))

# The `pythonpath` setting would do this, but Ubuntu 22.04's pytest lacks it.
sys.path[:0] = [str(ROOT / "test"), str(ROOT / "tools")]
if IS_COLCON:
    # colcon starts pytest in the source folder, whose package would hide the one that it built.
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != ROOT]
if IS_SHORT:
    os.environ["SHARED"] = os.devnull  # the tests on the public maps take the longest
# No package registry has `ros2 launch`, so the test bed lacks it, and CI allows no skip.
collect_ignore = [] if shutil.which("ros2") else ["ros/test_launch_files.py"]


def pytest_collection_modifyitems(config, items):
    if IS_SHORT:
        kept = list(_short_form(items))
        config.hook.pytest_deselected(items=list(set(items) - set(kept)))
        items[:] = kept


def _short_form(items):
    from shared_data import needs_data  # only now, since it reads SHARED

    cases = {}
    for item in items:
        # Under colcon, the tests without their data stay, and skip as they do for a user.
        lacks_data = not IS_COLCON and needs_data.mark in item.iter_markers()
        if not lacks_data and not item.get_closest_marker("slow"):
            cases.setdefault(item.nodeid.partition("[")[0], []).append(item)
    for name, group in cases.items():
        # Tests start at different cases, so that between them they try every planner.
        step = 1 if "sanitize/" in name else min(len(group), 3)
        yield from group[zlib.crc32(name.encode()) % step :: step]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    _refuse_skip((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _refuse_skip((yield).get_result())


def _refuse_skip(report):
    """In CI a skipped test has failed, except under colcon, where rosdep cannot supply them all."""
    if report.skipped and os.environ.get("CI") and not IS_COLCON:
        report.outcome, report.longrepr = "failed", f"may not skip in CI: {report.longrepr[-1]}"
