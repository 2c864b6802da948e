"""Hearth beside real Heat, on devcloud."""

import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from .measure import TOOLS, Bench, Cost, Env, header, ratio, row, run, sourced, typical

HOT = TOOLS / "bench/hot"
OPERATIONS = ("create", "no-op update", "delete")
POLL_SECONDS = 0.1


def chain(folder: Path, length: int) -> Path:
    path = folder / "chain.yaml"
    path.write_bytes(subprocess.check_output([HOT / "chain.sh", str(length)]))
    return path


def with_hearth(bench: Bench, env: Env, template: Path, parameters: dict[str, int]) -> list[Cost]:
    stack = ["-stack", f"bench-hearth-{os.getpid()}", "-auto-approve"]
    apply = [bench.hearth, "apply", *stack, "-t", str(template), *(f"-P={k}={v}" for k, v in parameters.items())]
    return [run(argv, bench.scratch, env) for argv in (apply, apply, [bench.hearth, "destroy", *stack])]


class Heat:
    """Heat's REST API, called directly so that no client's start-up counts against it."""

    def __init__(self, env: Env) -> None:
        def openstack(*args: str) -> Any:
            return json.loads(subprocess.check_output(["openstack", *args, "-f", "json"], env=env))

        self.token = openstack("token", "issue")["id"]
        self.url = next(e["url"] for e in openstack("catalog", "show", "orchestration")["endpoints"] if e["interface"] == "public")
        run_dir = Path(env.get("DEVCLOUD_DIR") or Path(env.get("TMPDIR", "/tmp"), "devcloud"), "run")
        self.sessions = {(run_dir / f"{name}.pid").read_text().split()[0] for name in ("heat-api", "heat-engine")}

    def call(self, method: str, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"X-Auth-Token": self.token, "Content-Type": "application/json"}, method=method)
        with urllib.request.urlopen(request) as response:
            return json.load(response) if response.status in (200, 201) else None

    def cpu(self) -> float:
        ticks = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = stat.read_text().rpartition(")")[2].split()
            except OSError:  # the process has gone
                continue
            if fields[3] in self.sessions:
                ticks += int(fields[11]) + int(fields[12])
        return ticks / os.sysconf("SC_CLK_TCK")

    def timed(self, action: str, method: str, path: str, body: object = None) -> tuple[Cost, str]:
        began, cpu = time.perf_counter(), self.cpu()
        if created := self.call(method, path, body):
            path = f"/stacks/{body['stack_name']}/{created['stack']['id']}" if isinstance(body, dict) else path
        while (stack := self.call("GET", path + "?resolve_outputs=false")["stack"])["stack_status"] != f"{action}_COMPLETE":
            if stack["stack_status"].endswith("FAILED"):
                raise SystemExit(f"Heat failed: {stack['stack_status_reason']}")
            time.sleep(max(POLL_SECONDS, (time.perf_counter() - began) / 20))
        return Cost(time.perf_counter() - began, self.cpu() - cpu), path

    def life_cycle(self, template: Path, parameters: dict[str, int]) -> list[Cost]:
        files = {path.name: path.read_text() for path in HOT.glob("*_*.yaml")}
        body = {"template": template.read_text(), "files": files, "parameters": parameters}
        create, path = self.timed("CREATE", "POST", "/stacks", body | {"stack_name": f"bench-heat-{os.getpid()}"})
        return [create, self.timed("UPDATE", "PUT", path, body)[0], self.timed("DELETE", "DELETE", path)[0]]


def against_heat(bench: Bench) -> None:
    env = sourced(str(TOOLS / "devcloud/devcloud"), "env") | bench.private()
    heat = Heat(env)
    workloads = {
        "group.yaml, 100 members": (HOT / "group.yaml", {"count": 100}),
        "chain.sh 50": (chain(bench.folder(), 50), {}),
        "web.yaml, 5 members": (HOT / "web.yaml", {"count": 5}),
    }
    header("Workload", "Operation", "Hearth", "Heat", "Ratio")
    for name, (template, parameters) in workloads.items():
        if not bench.wants(name):
            continue
        runs = [(with_hearth(bench, env, template, parameters), heat.life_cycle(template, parameters)) for _ in range(bench.runs)]
        for i, operation in enumerate(OPERATIONS):
            ours, theirs = (typical(r[side][i] for r in runs) for side in (0, 1))
            row(name, operation, ours, theirs, ratio(theirs, ours))
