import asyncio
import json
import subprocess
import time
from collections import Counter

import pytest

pytestmark = pytest.mark.drill

SECONDS = 60
# A slow request, so that this test can send twice what the site carries and leave it the processor.
BODY = json.dumps([{"user": f"load{n % 50}", "movie": f"m{n}"} for n in range(600)])


async def post(site):
    start = time.monotonic()
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    writer.write(
        f"POST /api/v1/likes HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {site.key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}".encode()
    )
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status, time.monotonic() - start


async def capacity(site, seconds=5):
    async def keep_posting(until):
        count = 0
        while time.monotonic() < until:
            count += (await post(site))[0] == 200
        return count

    until = time.monotonic() + seconds
    return sum(await asyncio.gather(*(keep_posting(until) for _ in range(8)))) / seconds


async def flood(site, per_second):
    """Requests leave on time, however slowly the answers come."""
    start, sent = time.monotonic(), []
    for number in range(int(per_second * SECONDS)):
        await asyncio.sleep(start + number / per_second - time.monotonic())
        sent.append(asyncio.create_task(post(site)))
    return await asyncio.gather(*sent)


def web_memory_mb(site):
    tree = site.processes()
    workers = ",".join(str(pid) for pid in tree if tree[pid] == next(iter(tree)))
    return sum(map(int, subprocess.check_output(["ps", "-o", "rss=", "-p", workers]).split())) / 1e3


def test_twice_the_load_for_a_minute(drill):
    site = drill.site
    with drill.under_load(tolerated=[(503, None)]):
        rate = asyncio.run(capacity(site))
        before = web_memory_mb(site)
        answers = asyncio.run(flood(site, 2 * rate))
        growth = web_memory_mb(site) - before
        status, afterwards = asyncio.run(post(site))
    statuses, slowest = Counter(status for status, _ in answers), max(took for _, took in answers)
    print(f"capacity {rate:.0f}/s, {statuses}, slowest {slowest:.1f} s, memory +{growth:.0f} MB")
    assert statuses.keys() == {200, 503}
    assert statuses[200] > rate * SECONDS / 2
    # With no shedding, the last requests would wait a whole minute.
    assert slowest < SECONDS / 4
    assert growth < 200
    assert (status, afterwards < 2) == (200, True)
