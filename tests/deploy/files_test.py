"""The checks of deploy/ that need no other tools, and so run with every build."""

import re
import ssl
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from support import BIN, ROOT, make_credentials, replan_server, run


class FilesTest(unittest.TestCase):
    def test_the_server_has_every_metric_that_is_queried(self):
        with replan_server() as server:
            page = urllib.request.urlopen(f"http://{server.ports['http']}/metrics").read().decode()
        for name in ("alerts.yml", "dashboard.json"):
            text = (ROOT / "deploy/helm/replan/monitoring" / name).read_text()
            queried = set(re.findall(r"\b(?:replan|process)_\w+", text))
            self.assertGreater(len(queried), 5)
            self.assertEqual(queried - set(re.findall(r"^\w+", page, re.M)), set())

    def test_the_server_has_every_variable_that_is_set(self):
        usage = run(BIN / "replan-server", "--help")
        for name in ("Dockerfile", "deploy/compose.yaml", "deploy/systemd/replan.service",
                     "deploy/helm/replan/templates/_pod.tpl"):
            used = set(re.findall(r"\bREPLAN_\w+", (ROOT / name).read_text()))
            self.assertEqual(used - set(re.findall(r"REPLAN_\w+", usage)), set(), name)

    def test_versions_agree(self):
        version = run(BIN / "replan-server", "--version").split()[1]
        self.assertIn(f'appVersion: "{version}"',
                      (ROOT / "deploy/helm/replan/Chart.yaml").read_text())
        self.assertIn(f"image: replan:{version}\n", (ROOT / "deploy/compose.yaml").read_text())


class CredentialsTest(unittest.TestCase):
    def setUp(self):
        self.keys = Path(self.enterContext(tempfile.TemporaryDirectory())) / "keys"

    def status(self, *hosts):
        return subprocess.run([ROOT / "deploy/make-credentials", self.keys, *hosts],
                              capture_output=True).returncode

    def test_are_private_and_name_each_host(self):
        make_credentials(self.keys, "replan.fleet.svc", "192.0.2.7", "2001:db8::7")
        self.assertEqual(self.keys.stat().st_mode & 0o777, 0o700)
        self.assertIn("DNS:replan.fleet.svc, IP Address:192.0.2.7, IP Address:2001:DB8:0:0:0:0:0:7",
                      run("openssl", "x509", "-in", self.keys / "ca.crt", "-text"))
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.keys / "server/tls.crt",
                                                                self.keys / "server/tls.key")

    def test_are_never_replaced(self):
        token = (make_credentials(self.keys) / "admin.token").read_text()
        self.assertNotEqual(self.status(), 0)
        self.assertEqual((self.keys / "admin.token").read_text(), token)

    def test_a_bad_host_leaves_nothing(self):
        for host in ("replan:50051", "a,DNS:b", "999.1.1.1"):
            self.assertNotEqual(self.status(host), 0, host)
            self.assertFalse(self.keys.exists(), host)


if __name__ == "__main__":
    unittest.main()
