"""hearth serve beside real Heat, on devcloud, under many clients at once."""

import http.client
import json
import os
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from .heat import Heat
from .measure import TOOLS, Bench, header, row, sourced

CLIENTS = 50
STACKS = 100
READS = 300
PATIENCE_SECONDS = 120
TEMPLATE = {
    "heat_template_version": "rocky",
    "resources": {
        "password": {"type": "OS::Heat::RandomString"},
        "setting": {"type": "OS::Heat::Value", "properties": {"value": {"get_attr": ["password", "value"]}}},
        "check": {"type": "OS::Heat::TestResource", "properties": {"value": {"get_attr": ["setting", "value"]}}},
    },
    "outputs": {"result": {"value": {"get_attr": ["check", "output"]}}},
}


class Service:
    """One orchestration endpoint. Each request has its own connection, as each command of a user does."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = urlsplit(url), token

    def call(self, method: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection(self.url.netloc, timeout=600)
        connection.request(method, self.url.path + path, None if body is None else json.dumps(body),
                           {"X-Auth-Token": self.token, "Content-Type": "application/json"})
        response = connection.getresponse()
        data = response.read()
        connection.close()
        if response.status >= 300:
            raise SystemExit(f"{method} {self.url.netloc}{path}: {response.status} {data!r}")
        return json.loads(data or "null")

    def settle(self, wanted: list[str]) -> None:
        """Wait until no stack is in progress, and check the statuses that they are left in."""
        began = time.perf_counter()
        while self.call("GET", "/stacks?status=IN_PROGRESS&limit=1")["stacks"]:
            time.sleep(max(0.02, (time.perf_counter() - began) / 50))
        # Heat goes on listing a deleted stack for a while, and counts it against the project's limit.
        while "DELETE_COMPLETE" in (found := [stack["stack_status"] for stack in self.call("GET", "/stacks")["stacks"]]):
            if time.perf_counter() - began > PATIENCE_SECONDS:
                break
            time.sleep(1)
        if found != wanted:
            raise SystemExit(f"{self.url.netloc} has {Counter(found)}, not {Counter(wanted)}")

    def latency(self, path: str) -> float:
        began = time.perf_counter()
        self.call("GET", path)
        return time.perf_counter() - began

    def figures(self) -> list[float]:
        """Stacks made a second, and the median milliseconds of a list and of a show."""
        prefix = f"bench-serve-{os.getpid()}"

        def create(n: int) -> str:
            made = self.call("POST", "/stacks", {"stack_name": f"{prefix}-{n}", "template": TEMPLATE})
            return f"/stacks/{prefix}-{n}/{made['stack']['id']}"

        began = time.perf_counter()
        paths = at_once(create, range(STACKS))
        self.settle(["CREATE_COMPLETE"] * STACKS)
        rate = STACKS / (time.perf_counter() - began)
        lists = at_once(self.latency, ["/stacks"] * READS)
        shows = at_once(self.latency, (paths * READS)[:READS])
        at_once(lambda path: self.call("DELETE", path), paths)
        self.settle([])
        return [rate, 1000 * median(lists), 1000 * median(shows)]


def at_once(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(work, items))


def resident_megabytes(session: str) -> float:
    """The proportional set size of a session's processes, which counts a shared page once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "stat").read_text().rpartition(")")[2].split()[3] == session:
                total += sum(map(int, re.findall(r"^Pss:\s*(\d+)", (process / "smaps_rollup").read_text(), re.M)))
        except OSError:  # the process has gone
            continue
    return total / 1024


def against_heat(bench: Bench) -> None:
    devcloud = str(TOOLS / "devcloud/devcloud")
    # Heat allows a project 100 stacks, so this needs one that has none.
    heat = Heat(sourced(devcloud, "env", "other"))
    argv = [bench.hearth, "serve", "-keystone", "-listen=127.0.0.1:0", "-max-rate=100000"]
    with subprocess.Popen(argv, env=sourced(devcloud, "env", "admin") | bench.private(), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            api = next(line.split()[1] for line in server.stdout or () if line.startswith("API:"))
            services = [Service(url, heat.token) for url in (api % {"project_id": heat.url.rpartition("/")[2]}, heat.url)]
            for service in services:
                service.settle([])
            idle = resident_megabytes(str(server.pid)), sum(map(resident_megabytes, heat.sessions))
            ours, theirs = ([median(column) for column in zip(*(s.figures() for _ in range(bench.runs)))] for s in services)
        finally:
            server.terminate()
    header(f"{CLIENTS} clients, {STACKS} stacks of three resources", "Hearth", "Heat", "Ratio")
    row("Stacks created a second", f"{ours[0]:.3g}", f"{theirs[0]:.3g}", f"{ours[0] / theirs[0]:.1f}x")
    for name, a, b in (("List, ms", ours[1], theirs[1]), ("Show, ms", ours[2], theirs[2]), ("Idle memory, MB", *idle)):
        row(name, f"{a:.0f}", f"{b:.0f}", f"{b / a:.1f}x")
