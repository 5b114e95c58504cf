"""The public maps that tests read. They are not part of this repository."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("SHARED", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no public maps in {DATA}")


def files(pattern):
    """Parameters for a test: the matching files, or one that skips."""
    found = [pytest.param(path, id=str(path.relative_to(DATA))) for path in DATA.glob(pattern)]
    return sorted(found, key=lambda p: p.id) or [pytest.param(None, marks=needs_data)]
