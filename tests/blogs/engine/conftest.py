import pytest

from blogrec.engine import loops


@pytest.fixture(autouse=True)
def compiled_loops(monkeypatch):
    monkeypatch.setattr(loops, "MOST_INTERPRETED", 0)
