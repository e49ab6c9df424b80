"""Checks the alerts with promtool, and runs every query on a Prometheus that scrapes a server."""

import contextlib
import json
import math
import re
import shutil
import subprocess
import tempfile
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

from support import BIN, ROOT, WAREHOUSE, eventually, free_port, replan_server, run, running

MONITORING = ROOT / "deploy/helm/replan/monitoring"
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
VARIABLES = {"$job": "replan", "$namespace": ".*", "$instance": ".*", "$__rate_interval": "1m"}


def expand(query):
    return re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query)


class RulesTest(unittest.TestCase):
    def test_each_alert_fires_and_only_when_it_should(self):
        cases = Path(__file__).with_name("alerts_test.yml")
        run("promtool", "check", "rules", "--lint-fatal", MONITORING / "alerts.yml")
        run("promtool", "test", "rules", cases)
        self.assertEqual(set(re.findall(r'alertname="(\w+)"', cases.read_text())),
                         set(re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())))


class PrometheusTest(unittest.TestCase):
    def ask(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        return json.load(urllib.request.urlopen(url))["data"]

    def has_values(self, query):
        values = [float(one["value"][1]) for one in self.ask("query", query=query)["result"]]
        return values and not any(map(math.isnan, values))

    def alerts(self):
        return {alert["labels"]["alertname"] for alert in self.ask("alerts")["alerts"]}

    def start_prometheus(self, target):
        """With Compose's own settings, but for the address and the pace."""
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copy(MONITORING / "alerts.yml", directory)
        settings = (ROOT / "deploy/compose/prometheus.yml").read_text()
        (directory / "prometheus.yml").write_text(
            settings.replace("replan:9464", target).replace("15s", "1s"))
        self.address = f"127.0.0.1:{free_port()}"
        self.enterContext(running(
            "prometheus", f"--config.file={directory}/prometheus.yml", "--log.level=warn",
            f"--storage.tsdb.path={directory}/data", f"--web.listen-address={self.address}"))
        eventually("a scrape", lambda: self.has_values("up == 1"))

    def test_queries(self):
        store = self.enterContext(tempfile.TemporaryDirectory())
        until_outage = self.enterContext(contextlib.ExitStack())
        server = until_outage.enter_context(replan_server(f"--store=sqlite:{store}/replan.db"))
        self.start_prometheus(server.ports["http"])
        client = [BIN / "replan", "--server", server.ports["grpc"]]
        subprocess.run([*client, "map", "get", ""], capture_output=True)
        run(*client, "simulate", WAREHOUSE, "--change-rate=5", "--duration=5s")

        queries = [expand(target["expr"]) for panel in DASHBOARD["panels"]
                   for target in panel.get("targets", [])]
        self.assertGreater(len(queries), 20)
        for query in queries:
            self.assertTrue(self.has_values(query), query)
        for variable in DASHBOARD["templating"]["list"]:
            if variable["type"] == "query":
                series = re.fullmatch(r"label_values\((.*), \w+\)", variable["query"])[1]
                self.assertTrue(self.has_values(expand(series)), series)

        (group,) = self.ask("rules")["groups"]
        for rule in group["rules"]:
            self.assertEqual(rule["health"], "ok", rule["name"])
            # An error's series appears with its first use.
            for series in re.findall(r"\w+\{.*?\}", re.sub(r'code=~?"[^"]*",', "", rule["query"])):
                self.assertTrue(self.has_values(series), series)
        self.assertNotIn("ReplanDown", self.alerts())
        until_outage.close()
        eventually("the alerts", lambda: {"ReplanDown", "ReplanReplicaDown"} <= self.alerts())


if __name__ == "__main__":
    unittest.main()
