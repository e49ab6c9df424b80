"""Runs each example against a real server that is killed while the vehicle drives."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BIN, ROOT, make_credentials, replan_server, run, running

EXAMPLES = ROOT / "client/examples"
BEFORE_RESTART = [
    "route: dock gate fork a join pack (cost 35)",
    "pushed: dock gate fork b join pack (cost 45)",
    "at gate",
]


class Example:
    """A subclass sets `command`, and the variables that it needs in `environment`."""

    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, server, **variables):
        environment = os.environ | self.environment | variables
        environment["REPLAN_SERVER"] = server.ports["grpc"].replace("127.0.0.1", "localhost")
        return self.enterContext(running(*self.command, env=environment, stdout=subprocess.PIPE,
                                         stderr=subprocess.STDOUT))

    def start_with_tls(self, token_file):
        keys = make_credentials(self.directory / "keys")
        server = self.enterContext(replan_server(
            f"--tls-cert={keys}/server/tls.crt", f"--tls-key={keys}/server/tls.key",
            f"--token-file={keys}/server/tokens"))
        return self.start(server, REPLAN_CA_FILE=keys / "ca.crt",
                          REPLAN_TOKEN=(keys / token_file).read_text().strip())

    def expect(self, example, lines):
        self.assertEqual([example.stdout.readline().strip() for _ in lines], lines)

    def test_resumes_after_a_restart(self):
        store = f"--store=sqlite:{self.directory}/replan.db"
        with replan_server(store) as server:
            example = self.start(server)
            self.expect(example, BEFORE_RESTART)
        self.expect(example, ["waiting for the server"])
        with replan_server(store, f"--listen={server.ports['grpc']}"):
            self.expect(example, ["route: gate fork b join pack (cost 40)",
                                  "at fork", "at b", "at join", "at pack", "arrived"])
            self.assertEqual(example.wait(), 0)

    def test_waits_without_a_route_and_prints_the_diagnosis(self):
        with replan_server() as server:
            example = self.start(server)
            self.expect(example, BEFORE_RESTART)
            replan = [BIN / "replan", f"--server={server.ports['grpc']}"]
            run(*replan, "block", "example-lanes", "node:pack", "--layer=works")
            line = next(line for line in example.stdout if not line.startswith("at "))
            self.assertRegex(line, "^pushed: OUTCOME_NO_ROUTE: .*works")
            run(*replan, "clear", "example-lanes", "--layer=works")
            self.assertRegex(example.stdout.read(),
                             r"(?s)pushed: [a-z ]+ pack .*at pack\narrived\n$")

    def test_uses_tls_and_a_token(self):
        self.expect(self.start_with_tls("admin.token"), BEFORE_RESTART[:2])

    def test_stops_when_refused(self):
        example = self.start_with_tls("read.token")
        self.assertIn("PERMISSION_DENIED", example.stdout.read())
        self.assertEqual(example.wait(), 1)


class Python(Example, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        generated = cls.enterClassContext(tempfile.TemporaryDirectory())
        run("protoc", "-I", ROOT / "proto", f"--python_out={generated}", f"--grpc_out={generated}",
            f"--plugin=protoc-gen-grpc={shutil.which('grpc_python_plugin')}",
            *(ROOT / "proto").rglob("*.proto"))
        cls.command = [sys.executable, "-u", EXAMPLES / "python/vehicle.py"]
        cls.environment = {"PYTHONPATH": generated}


class Node(Example, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # A copy, so that the checkout is left as it is.
        copy = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        directory = copy / "client/examples/node"
        shutil.copytree(EXAMPLES / "node", directory, ignore=shutil.ignore_patterns("node_modules"))
        shutil.copytree(ROOT / "proto", copy / "proto")
        run("npm", "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit",
            cwd=directory)
        cls.command = ["node", directory / "vehicle.js"]
        cls.environment = {}


if __name__ == "__main__":
    unittest.main()
