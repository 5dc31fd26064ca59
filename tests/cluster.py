"""Railcast as a cluster: processes that share no folder, started as a user starts them."""

import uuid
from contextlib import suppress

import httpx

from infra.settings import SERVICES
from railcast.client import Railcast
from tests.product import COMMAND, Product, until
from tests.servers import Server, free_port


class Cluster(Product):
    def __init__(self, folder, servers, *, copies=2, workers=2, threads=2, **settings):
        super().__init__(folder, **settings)
        self.servers, self.members = servers, {}
        ports = {name: [free_port() for _ in range(copies)] for name in ("gateway", *SERVICES)}
        urls = {name: [f"http://127.0.0.1:{port}" for port in own] for name, own in ports.items()}
        self.gateways, self.url = urls["gateway"], urls["gateway"][0]
        self.environment |= servers.new_installation()
        self.environment |= {f"RAILCAST_{name.upper()}_URL": ",".join(urls[name]) for name in SERVICES}
        self.environment |= {"RAILCAST_INTERNAL_SECRET": uuid.uuid4().hex, "RAILCAST_URL": self.url}
        self.environment |= {"RAILCAST_DATA": str(folder / "commands")}
        for name, own in ports.items():
            for copy, port in enumerate(own):
                self.add(name + "'" * copy, "serve", name, "--port", port)
        for copy in range(workers):
            self.add("worker" + "'" * copy, "worker", "--threads", threads)

    def add(self, name, *arguments, within=()):
        environment = self.environment | {"RAILCAST_DATA": str(self.folder / name)}
        self.members[name] = Server([*within, *COMMAND, *arguments], self.log, env=environment)
        return self.members[name]

    def start(self):
        """All at once, on an empty database, so that their migrations meet."""
        for member in self.members.values():
            member.spawn()
        self.client, self.http = Railcast(self.url, self.key), self.http_with(self.key)
        try:
            self.await_whole()
        except BaseException:
            self.stop()
            raise
        return self

    def await_whole(self):
        workers = sum(name.startswith("worker") for name in self.members)
        urls = [
            url for name in SERVICES for url in self.environment[f"RAILCAST_{name.upper()}_URL"].split(",")
        ]

        def whole():
            assert all(one.process.poll() is None for one in self.members.values()), self.log.read_text()[
                -3000:
            ]
            with suppress(httpx.TransportError):
                return (
                    all(self.outside.get(f"{url}/health").status_code == 401 for url in urls)
                    and all(self.outside.get(f"{url}/health").is_success for url in self.gateways)
                    and self.metrics()["railcast_workers", "short"] >= workers
                )

        until(whole, 180)

    def children(self):
        return {name: member.process for name, member in self.members.items()}

    def stop(self):
        running = [one.process for one in self.members.values() if one.process and one.process.poll() is None]
        for process in running:
            process.terminate()
        return max((abs(process.wait(60)) for process in running), default=0)
