"""Many clients at once, during one training after another."""

import asyncio
import random
import statistics
import time
from collections import Counter

import aiohttp
import pytest

from tests.operations import depot

CLIENTS = 64


async def load(product, fleet, seconds):
    """The answers by status, the jobs by their end, and the memory of all processes each second."""
    statuses, ends, memory, until = Counter(), Counter(), [], time.monotonic() + seconds
    processes = product.children().values()

    async def ask(http, method, path, **request):
        async with http.request(method, f"{product.url}/v1{path}", **request) as answer:
            statuses[answer.status] += 1
            return await answer.json() if answer.content_type == "application/json" else await answer.read()

    async def run_job(http, path, body):
        job = await ask(http, "POST", path, json=body)
        while job["state"] in ("queued", "running"):
            job = await ask(http, "GET", f"/jobs/{job['id']}?wait=30")
        ends[job["kind"], job["state"]] += 1
        return job["result"]

    async def client(http, rng):
        while time.monotonic() < until:
            train, day = f"185-{rng.randint(1, 12):03}", depot.SCENARIO.date_of(rng.randrange(360))
            if rng.random() < 0.02:
                await run_job(
                    http, fleet.path("logs"), [{"train": train, "code": "1", "start": f"{day} 12:00"}]
                )
                continue
            path = rng.choice(
                ["predictions", "predictions", "logs", "alerts", "failure-types/air/ground-truth", "daily"]
            )
            period = {"train": train, "from": str(day), "limit": 50}
            await ask(http, "GET", f"{fleet.path()}/{path}", params=period)

    async def trainer(http):
        while time.monotonic() < until:
            trained = await run_job(http, fleet.path("models"), {"failure_type": "air"})
            await ask(http, "DELETE", fleet.path("models", trained["model"]))

    async def watcher():
        while time.monotonic() < until:
            memory.append(sum(one.memory_info().rss for one in processes) // 1_000_000)
            await asyncio.sleep(1)

    async with aiohttp.ClientSession(headers={"authorization": f"Bearer {product.key}"}) as http:
        await asyncio.gather(
            trainer(http), watcher(), *(client(http, random.Random(at)) for at in range(CLIENTS))
        )
    return statuses, ends, memory


@pytest.mark.parametrize("seconds", [6, pytest.param(600, marks=pytest.mark.slow)])
def test_64_clients_get_no_error_and_memory_stays_flat(product, new_fleet, tmp_path, seconds):
    depot.define(fleet := new_fleet(), files := depot.simulated(tmp_path))
    fleet.upload("logs", files.logs)
    fleet.train("air")
    statuses, ends, memory = asyncio.run(load(product, fleet, seconds))
    fleet.settle()
    print(statuses, ends, "MB:", memory[:: len(memory) // 10 or 1])
    assert statuses.keys() == {200, 202, 204}
    assert ends.keys() == {("ingest.upload", "succeeded"), ("model.train", "succeeded")}
    assert {job.state for job in product.client.jobs(fleet=fleet.name)} == {"succeeded"}
    if seconds >= 600:
        # The first minutes fill the caches.
        fifth = len(memory) // 5
        assert statistics.median(memory[-fifth:]) < 1.05 * statistics.median(memory[2 * fifth : 3 * fifth])
