"""Reading one train's predictions through the gateway, beside a bare FastAPI route with the same JSON."""

import json
import os
import tempfile
from pathlib import Path

from fastapi import FastAPI

from benchmarks.measuring import fresh_product, requests_per_second, serving, upload_all_but_logs
from railcast.simulation import Scenario, simulate

bare = FastAPI()
ANSWER = json.loads(os.environ.get("ANSWER", "{}"))


@bare.get("/predictions")
async def predictions(train: str) -> dict:
    return ANSWER


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, fresh_product() as product:
        files = simulate(Scenario(seed=102, single_log=True, telemetry=None), Path(folder))
        (fleet := product.client.fleet("fleet")).put(timezone=files.timezone)
        fleet.upload("logs", files.logs)
        upload_all_but_logs(fleet, files)
        fleet.put_failure_type("any", components=["LZB", "HLP"])
        fleet.train("any")
        trains = [one.train for one in fleet.predictions()]
        for name, query in {"latest": "", "30 days": "&from=2024-05-01&to=2024-05-30"}.items():
            urls = [f"{product.url}/v1{fleet.path('predictions')}?train={train}{query}" for train in trains]
            ours = requests_per_second([(url, None) for url in urls], product.key)
            with serving("benchmarks.reading_rate:bare", ANSWER=product.http.get(urls[0]).text) as url:
                theirs = requests_per_second([(f"{url}/predictions?train={train}", None) for train in trains])
            print(f"{name}: {ours:.0f} a second, bare {theirs:.0f}, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
