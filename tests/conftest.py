import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("SCIPY_ARRAY_API", "1")  # Or scikit-learn skips one of its estimator checks.

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables that lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs the public tables in {folder}")
        pytest.skip("the public tables are not beside this checkout")
    return folder


@pytest.fixture
def tiny_tasks(monkeypatch):
    """Small tables take the paths of large ones: several tasks, buckets, and groups of candidates."""
    from roughcut import parallel
    from roughcut.engine import blocks

    monkeypatch.setattr(parallel, "SMALLEST_TASK", 64)
    monkeypatch.setattr(blocks, "_CACHED_ROWS", 8)
    monkeypatch.setattr(blocks, "_SLOTS_A_TASK", 16)
    monkeypatch.setattr(blocks, "_BLOCKS_A_SUM", 8)


@pytest.fixture(scope="session")
def postgres():
    from tests.databases import postgres_server

    with postgres_server() as connection:
        yield connection


@pytest.fixture
def long_route(monkeypatch):
    """Makes a table of a dozen rows count as long, so that it is searched through samples."""
    from roughcut.splits import routes

    for name, value in {"WHOLE_CELLS": 0, "WHOLE_ROWS": 12, "PILOT_ROWS": 6, "FAILING_ROWS": 4}.items():
        monkeypatch.setattr(routes, name, value)


@pytest.fixture
def by_entries(monkeypatch):
    """Every table counts as sparse."""
    monkeypatch.setattr("roughcut.engine.sparse.cells.FEWEST_CELLS", 0)
    monkeypatch.setattr("roughcut.engine.sparse.cells.CELLS_AN_ENTRY", 0)
    monkeypatch.setattr("roughcut.table.encoder._ENTRIES_A_BATCH", 500)
