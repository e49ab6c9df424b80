#!/usr/bin/env python3
"""Measures what a session costs the server, on your map and at your rates.

Starts a server of its own, and loads it with `replan simulate`, which is given any other flags.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

BIN = Path(__file__).resolve().parents[1] / "build/bin"
UPDATES = 'replan_requests_total{method="NavigateUpdate"}'
MEMORY = "process_resident_memory_bytes"
MAP = "sizing"


class Server:
    def __init__(self, *flags: str) -> None:
        # Settings meant for a real server or client must not reach this pair.
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("REPLAN_")}
        self.process = subprocess.Popen(
            [BIN / "replan-server", *flags, "--log-level=warn",
             "--listen=127.0.0.1:0", "--http=127.0.0.1:0"],
            stdout=subprocess.PIPE, text=True, env=self.environment)
        assert self.process.stdout
        self.ports = dict(word.split("=") for word in self.process.stdout.readline().split()[1:])
        if not self.ports:
            raise SystemExit("The server did not start")

    def start_client(self, *words: str) -> "subprocess.Popen[str]":
        return subprocess.Popen([BIN / "replan", "--json", "--server", self.ports["grpc"], *words],
                                stdout=subprocess.PIPE, text=True, env=self.environment)

    def call(self, *words: str) -> str:
        return output_of(self.start_client(*words))

    def metrics(self) -> dict[str, float]:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        lines = direct.open(f"http://{self.ports['http']}/metrics").read().decode().splitlines()
        pairs = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs} | {"time": time.monotonic()}


def output_of(client: "subprocess.Popen[str]") -> str:
    output = client.communicate()[0]
    if client.returncode != 0:
        raise SystemExit(client.returncode)
    return output


def measure(server: Server, vehicles: int, seconds: float, flags: list[str]) -> None:
    while '"prepared":true' not in server.call("map", "get", MAP):
        time.sleep(0.2)
    idle = server.metrics()
    fleet = server.start_client("simulate", MAP, f"--vehicles={vehicles}",
                                f"--duration={seconds + 1}s", *flags)
    # The first routes are not part of the steady cost.
    while (first := server.metrics())[UPDATES] <= vehicles and fleet.poll() is None:
        time.sleep(0.2)
    time.sleep(seconds)
    last = server.metrics()
    report = json.loads(output_of(fleet))

    def rate(name: str) -> float:
        return (last[name] - first[name]) / (last["time"] - first["time"])

    cores = rate("process_cpu_seconds_total")
    for name, value in {
        "Idle with the map, MiB": idle[MEMORY] / 2**20,
        "With the fleet, MiB": last[MEMORY] / 2**20,
        "  of which vehicle fields": last['replan_memory_bytes{use="fields"}'] / 2**20,
        "  of which heuristics": last['replan_memory_bytes{use="heuristics"}'] / 2**20,
        "Memory per session, KiB": (last[MEMORY] - idle[MEMORY]) / vehicles / 2**10,
        "  of which search state": last["replan_search_memory_bytes"] / vehicles / 2**10,
        "Millicores per session": cores * 1000 / vehicles,
        "Updates a second": rate(UPDATES),
        "99th percentile, ms": report["latency"]["p99_us"] / 1000,
    }.items():
        print(f"{name:26}{value:10.2f}")
    if (report["backlog"] or {}).get("growing"):
        raise SystemExit("The server fell behind, so these are too low. Try fewer vehicles.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("map", nargs="+", help="the map's file, or files")
    parser.add_argument("--vehicles", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--store", help="a scratch database; a temporary SQLite file by default")
    parser.add_argument("--search-memory-mb", type=int, default=256, help="256, as in the chart")
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as directory:
        store = arguments.store or f"sqlite:{directory}/replan.db"
        server = Server(f"--store={store}", f"--search-memory-mb={arguments.search_memory_mb}")
        try:
            server.call("map", "create", MAP, *arguments.map)
            try:
                measure(server, arguments.vehicles, arguments.seconds, flags)
            finally:
                server.call("map", "delete", MAP, "--force")
        finally:
            server.process.terminate()
            server.process.wait()


if __name__ == "__main__":
    main()
