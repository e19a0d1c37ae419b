import json

from tests.real_site import ROOT, RealSite

ENQUEUE = """
from __main__ import {kind}
for number, seconds in enumerate({seconds}):
    {kind}.enqueue(seconds=seconds, number=number)
"""
LIST = """
import json
rows = Job.objects.filter(title="{title}").order_by("created")
print(json.dumps(list(rows.values("state", "attempt", "step", "report"))))
"""


class SleepySite(RealSite):
    """A site that also has the jobs of `sleeper`."""

    def __init__(self, folder, broker=None):
        super().__init__(folder, broker=broker, PYTHONPATH=str(ROOT))
        self.program[1:] = ["-m", "tests.drills.sleeper"]
        self.run("create_key", "any", "--scope", "read")

    def shell(self, code):
        return self.run("shell", "-v0", "-c", code, timeout=120)

    def enqueue(self, *seconds, kind="sleep"):
        """Returns what was logged."""
        return self.shell(ENQUEUE.format(kind=kind, seconds=seconds)).stderr

    def jobs(self, title="Sleep"):
        return json.loads(self.shell(LIST.format(title=title)).stdout)

    def count(self, state, attempt):
        return sum((job["state"], job["attempt"]) == (state, attempt) for job in self.jobs())
