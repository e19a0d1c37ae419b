from unittest import mock

import numpy as np
import pytest

from recsite.core import domains
from recsite.core.domains import Built, Domain, Overview
from recsite.core.models import ApiKey, Counter
from recsite.core.snapshots import changes


class Tally(Domain):
    """The smallest domain: its data is a count of API keys named "tally"."""

    name = title = "tally"
    pages = ()
    change_kinds = ("count", "notes")
    version = 1

    def add(self, needs_rebuild=False):
        with changes.writing(self.name) as entry:
            ApiKey.objects.create(name="tally", digest=str(entry.position))
            if needs_rebuild:
                entry.require_rebuild()
            else:
                entry.touch("count", ["all"])

    def has_data(self):
        return True

    def format_version(self):
        return self.version

    def build(self, progress):
        return Built({"count": np.array([ApiKey.objects.filter(name="tally").count()])}, {})

    def load(self, arrays):
        return {"count": arrays["count"]}

    def read_changes(self, model, changes):
        return self.build(None).arrays if changes.touched["count"] else {}

    def overlay(self, model, update):
        model.update(update)

    def overview(self, summary):
        return Overview()

    warm_up = create_demo = evaluate = exports = lambda *_: None


@pytest.fixture
def tally(site):
    """The site with Tally as its only domain."""
    domain = Tally()
    Counter.objects.create(domain=domain.name)
    with mock.patch.object(domains, "_registered", {domain.name: domain}):
        yield domain
