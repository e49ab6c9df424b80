"""Serves from the image that image.py built, as `docker run` and Compose would."""

import json
import shutil
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from image import IMAGE, Container, enter_private_network
from support import BIN, ROOT, WAREHOUSE, make_credentials, run, serving


class ImageTest(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.keys = make_credentials(self.directory / "credentials")
        # A new volume starts as a copy of the image's directory.
        self.volume = self.directory / "volume"
        run("cp", "-a", IMAGE / "root/var/lib/replan", self.volume)

    def compose(self):
        """Returns the services as Compose reads them, beside this test's credentials."""
        shutil.copytree(ROOT / "deploy", self.directory / "deploy")
        return json.loads(run("docker-compose", "-f", self.directory / "deploy/compose.yaml",
                              "config", "--format=json"))

    def compose_container(self, **environment):
        service = self.compose()["services"]["replan"]
        mounts = {one["target"]: one["source"] if one["type"] == "bind" else self.volume
                  for one in service["volumes"]}
        return Container(mounts, service["environment"] | environment)

    def client(self, *words):
        return [BIN / "replan", "--json", "--ca-file", self.keys / "ca.crt", *words]

    def admin(self, *words):
        return run(*self.client("--token-file", self.keys / "admin.token", *words))

    def cost(self):
        return json.loads(self.admin("plan", "depot", "--from=2,8", "--to=73,8"))["cost"]

    def test_refuses_to_start_without_credentials(self):
        done = subprocess.run(Container({"/var/lib/replan": self.volume}, {}).entrypoint(),
                              capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 1)
        self.assertIn("without authentication", done.stderr)

    def test_keeps_a_closure_on_its_volume(self):
        container = self.compose_container()
        with serving(*container.entrypoint()) as server:
            self.assertIn("Uid:\t65532", Path(f"/proc/{server.pid}/status").read_text())
            self.assertEqual(subprocess.run(self.client("map", "list")).returncode, 5)
            self.admin("map", "create", "depot", WAREHOUSE)
            self.assertEqual(self.cost(), 71)
            self.admin("block", "depot", "39,8,12,1")
            detour = self.cost()
            self.assertGreater(detour, 71)
            server.terminate()
            self.assertEqual(server.wait(), 0)
        with serving(*container.entrypoint()):
            self.assertEqual(self.cost(), detour)
            metrics = urllib.request.urlopen("http://127.0.0.1:9464/metrics").read()
            self.assertIn(b"\nreplan_maps 1\n", metrics)

    def test_backs_up_and_restores_through_standard_streams(self):
        container = self.compose_container()
        restore = container.entrypoint("restore", "-")
        with serving(*container.entrypoint()):
            self.admin("map", "create", "depot", WAREHOUSE)
            backup = subprocess.check_output(container.entrypoint("backup", "-"))
            self.admin("map", "delete", "depot")
            self.assertEqual(subprocess.run(restore, input=backup).returncode, 1)
        subprocess.run(restore, input=backup, check=True)
        with serving(*container.entrypoint()):
            self.assertEqual(self.cost(), 71)

    def test_health_check_follows_the_server_and_its_port(self):
        container = self.compose_container(REPLAN_HTTP="0.0.0.0:8080")
        with serving(*container.entrypoint()):
            self.assertTrue(container.healthy())
        self.assertFalse(container.healthy())

    def test_root_is_read_only(self):
        done = subprocess.run(Container({}, {}).command("sh", "-c", "echo > /var/lib/replan/x"),
                              capture_output=True, text=True)
        self.assertIn("Read-only file system", done.stderr)

    def test_has_the_client(self):
        route = run(*Container({}, {}).command(
            "replan", "--json", "plan", "/usr/share/replan/maps/warehouse.map",
            "--from=2,8", "--to=73,8"))
        self.assertEqual(json.loads(route)["cost"], 71)

    def test_compose_mounts_files_that_exist(self):
        compose = self.compose()
        files = [one["source"] for service in compose["services"].values()
                 for one in service["volumes"] if one["type"] == "bind"]
        files += [secret["file"] for secret in compose["secrets"].values()]
        self.assertEqual([file for file in files if not Path(file).exists()], [])


if __name__ == "__main__":
    enter_private_network()
    unittest.main()
