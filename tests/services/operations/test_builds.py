"""A compaction starts from the last snapshot, and a worker's overlay makes no query."""

import numpy as np
import pytest

from recommender.services.constants import CALLERS, CATALOGUE, SERVICES
from recommender.services.engine.history import REMEMBERED_CALLS
from recommender.services.operations import builds, tables
from recsite.core import domains
from recsite.core.progress import Progress
from recsite.core.snapshots import live, published


@pytest.fixture
def calls_read(monkeypatch):
    counts, read = [], tables.as_calls
    monkeypatch.setattr(tables, "as_calls", lambda rows: counts.append(len(rows)) or read(rows))
    return counts


def test_a_compaction_reads_only_the_new_calls(measure, rebuild, compact, calls_read):
    measure(*[("ann", "s", 1)] * 300)
    rebuild()
    calls_read.clear()
    measure(("ann", "s", 2))
    compact()
    assert max(calls_read) == 1
    assert published.newest(SERVICES).summary["measurements"] == 301


def test_so_does_the_build_after_an_import(load_rows, calls_read):
    load_rows("user,service,rt", [("ann", "s", 1)] * 300)
    calls_read.clear()
    assert "Rebuilt" in load_rows("user,service,rt", [("bo", "s", 2)])
    assert max(calls_read) == 1


def test_compactions_come_to_what_reading_everything_does(api, rebuild, compact):
    random = np.random.default_rng(0)
    for erased in (None, "callers/u0", None, "services?service=s1"):
        rows = [
            {
                "user": f"u{random.integers(2)}",
                "service": f"s{random.integers(2)}",
                "response_time": random.choice([-1, 0.1, 0.2, 0.7]),
                "timestamp": f"2024-05-{random.integers(1, 29):02}",
            }
            for _ in range(2 * REMEMBERED_CALLS)
        ]
        assert api("POST", "measurements", rows).status_code == 200
        assert not erased or api("DELETE", erased).status_code == 204
        compact()
        live.forget()
        with live.serving(SERVICES) as predictor:
            ours, whole = predictor.dataset, builds.read_dataset(Progress())
        assert ours.calls.equals(whole.calls)
        np.testing.assert_allclose(ours.pairs.figures, whole.pairs.figures)
        assert ours.pairs.samples.tolist() == whole.pairs.samples.tolist()


def test_an_overlay_makes_no_query(measure, django_assert_num_queries):
    with live.serving(SERVICES) as predictor:
        pass
    measure(("ann", "s", 1))
    domain, changes = domains.named(SERVICES), domains.Changes()
    changes.touched.update({CALLERS: {"ann", "gone"}, CATALOGUE: {"lost"}})
    update = domain.read_changes(predictor, changes)
    with django_assert_num_queries(0):
        domain.overlay(predictor, update)
    assert [row.service for row in predictor.recommend(predictor.caller("ann"))] == ["s"]
