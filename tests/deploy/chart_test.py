"""Installs the chart on a real control plane, and runs its pods from the image.

There is no kubelet: the test starts the container that a pod describes, and calls its probes.
OPERATOR_CRDS may name a directory with the Prometheus Operator's definitions, to apply them too.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import grpc

from image import Container, enter_private_network
from support import BIN, ROOT, WAREHOUSE, eventually, make_credentials, run, running, serving

CHART = ROOT / "deploy/helm/replan"
DATABASE = "postgresql://replan@localhost:5432/postgres?sslmode=verify-full"
ON_POSTGRESQL = [f"--set-string=postgresql.url={DATABASE}",
                 "--set=postgresql.passwordSecret=database,postgresql.caSecret=database"]


def setUpModule():
    global work, keys
    enter = unittest.enterModuleContext
    work = Path(enter(tempfile.TemporaryDirectory()))
    work.chmod(0o755)
    keys = make_credentials(work / "credentials")
    tls = keys / "server"
    token = (keys / "admin.token").read_text().strip()
    (work / "users.csv").write_text(f"{token},admin,1,system:masters\n")
    os.environ |= {"KUBECONFIG": str(work / "kubeconfig"), "HOME": str(work)}
    run("kubectl", "config", "set-cluster", "test", "--server=https://127.0.0.1:6443",
        f"--certificate-authority={keys}/ca.crt")
    run("kubectl", "config", "set-credentials", "test", f"--token={token}")
    run("kubectl", "config", "set-context", "test", "--cluster=test", "--user=test")
    run("kubectl", "config", "use-context", "test")

    def start(program, *flags):
        log = enter((ROOT / f"build/{program}.log").open("w"))
        enter(running(program, *flags, stdout=log, stderr=log))

    start("etcd", f"--data-dir={work}/etcd")
    start("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--bind-address=127.0.0.1",
          "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
          f"--tls-cert-file={tls}/tls.crt", f"--tls-private-key-file={tls}/tls.key",
          f"--token-auth-file={work}/users.csv", "--authorization-mode=RBAC",
          "--service-cluster-ip-range=10.96.0.0/24", "--service-account-issuer=test",
          f"--service-account-key-file={tls}/tls.crt",
          f"--service-account-signing-key-file={tls}/tls.key")
    eventually("kube-apiserver (see its log in build/)", lambda: subprocess.run(
        ["kubectl", "get", "--raw=/readyz"], capture_output=True).returncode == 0)
    start("kube-controller-manager", f"--kubeconfig={work}/kubeconfig", "--secure-port=0",
          "--leader-elect=false", "--controllers=serviceaccount,statefulset,deployment,"
          "replicaset,disruption,horizontalpodautoscaling")


@contextlib.contextmanager
def postgresql(password):
    directory = Path(tempfile.mkdtemp(dir=work))
    shutil.copytree(keys / "server", directory, dirs_exist_ok=True)
    (directory / "password").write_text(password)
    run("chown", "-R", "postgres:", directory)
    run("chmod", "-R", "go=", directory)
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    as_owner = {"user": "postgres", "cwd": directory}
    run(programs / "initdb", "-D", "data", "-U", "replan", "-E", "UTF8", "--pwfile=password",
        "--auth=scram-sha-256", "--no-sync", **as_owner)
    run(programs / "pg_ctl", "-D", "data", "-l", "log", "start", "-o",
        f"-k {directory} -c ssl=on -c ssl_cert_file=../tls.crt -c ssl_key_file=../tls.key",
        **as_owner)
    try:
        yield
    finally:
        run(programs / "pg_ctl", "-D", "data", "-m", "immediate", "stop", **as_owner)


def passes(probe):
    """Calls grpc.health.v1 without TLS, as the kubelet does."""
    service = probe["grpc"].get("service", "").encode()
    with grpc.insecure_channel(f"127.0.0.1:{probe['grpc']['port']}") as channel:
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        serving_status = b"\x08\x01"
        return check(bytes([0x0A, len(service)]) + service, timeout=30) == serving_status


def admin(*words):
    return run(BIN / "replan", "--json", "--ca-file", keys / "ca.crt",
               "--token-file", keys / "admin.token", *words)


def cost():
    return json.loads(admin("plan", "depot", "--from=2,8", "--to=73,8"))["cost"]


class ChartTest(unittest.TestCase):
    def setUp(self):
        self.namespace = self._testMethodName.replace("_", "-")[:60].strip("-")
        run("kubectl", "create", "namespace", self.namespace)
        run("kubectl", "label", "namespace", self.namespace,
            "pod-security.kubernetes.io/enforce=restricted")
        self.kubectl("create", "secret", "generic", "replan-credentials",
                     f"--from-file={keys}/server")
        self.kubectl("create", "secret", "generic", "database", "--from-literal=password=s3:c@r/t",
                     f"--from-file={keys}/ca.crt")
        self.volume = Path(tempfile.mkdtemp(dir=work))

    def kubectl(self, *words, **options):
        return run("kubectl", "--namespace", self.namespace, *words, **options)

    def get(self, *words):
        return json.loads(self.kubectl("get", *words, "--output=json"))

    def install(self, *values, release="replan"):
        where = [release, CHART, "--namespace", self.namespace, *values]
        run("helm", "lint", "--strict", *where[1:])
        # Refuses fields that the API does not have.
        self.kubectl("apply", "--dry-run=server", "--validate=strict", "--filename=-",
                     input=run("helm", "template", *where))
        run("helm", "upgrade", "--install", *where)

    def pods(self, count):
        """Waits for pods that were admitted, and that every Service selects."""
        eventually(f"{count} pod(s)", lambda: len(self.get("pods")["items"]) == count)
        pods = self.get("pods")["items"]
        for service in self.get("services")["items"]:
            for pod in pods:
                self.assertLessEqual(service["spec"]["selector"].items(),
                                     pod["metadata"]["labels"].items())
                self.assertIn(service["spec"]["ports"][0]["targetPort"],
                              [port["name"] for port in pod["spec"]["containers"][0]["ports"]])
        return pods

    def make_volume_directory(self, volume, group):
        directory = self.volume
        if "persistentVolumeClaim" in volume:
            self.get("persistentvolumeclaim", volume["persistentVolumeClaim"]["claimName"])
            directory.chmod(0o770)
        else:
            directory = Path(tempfile.mkdtemp(dir=work))
            directory.chmod(0o755)
            for source in volume["projected"]["sources"] or []:
                for item in source["secret"]["items"]:
                    template = '--output=go-template={{index .data "%s" | base64decode}}'
                    file = directory / item["path"]
                    file.write_text(self.kubectl("get", "secret", source["secret"]["name"],
                                                 template % item["key"]))
                    file.chmod(volume["projected"]["defaultMode"])
        run("chgrp", "-R", str(group), directory)
        return directory

    @contextlib.contextmanager
    def start(self, pod):
        spec, (server,) = pod["spec"], pod["spec"]["containers"]
        directories = {
            volume["name"]: self.make_volume_directory(volume, spec["securityContext"]["fsGroup"])
            for volume in spec["volumes"]}

        def value_of(variable):
            if "value" in variable:
                return variable["value"]
            kind, name = variable["valueFrom"]["resourceFieldRef"]["resource"].split(".")
            return server["resources"][kind][name]

        container = Container(
            {mount["mountPath"]: directories[mount["name"]] for mount in server["volumeMounts"]},
            {variable["name"]: value_of(variable) for variable in server["env"]})
        with serving(*container.entrypoint(*server["args"])):
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                self.assertTrue(passes(server[probe]), probe)
            if "lifecycle" in server:
                run(*container.command(*server["lifecycle"]["preStop"]["exec"]["command"]))
            yield server

    def check_closure_outlives_pod(self, first, second):
        with self.start(first):
            admin("map", "create", "depot", WAREHOUSE)
            admin("block", "depot", "39,8,12,1")
            detour = cost()
        self.assertGreater(detour, 71)
        with self.start(second):
            self.assertEqual(cost(), detour)

    def test_one_replica_on_a_volume(self):
        self.install("--set-json=flags={\"max-sessions\": 1000000}")
        (pod,) = self.pods(1)
        self.check_closure_outlives_pod(pod, pod)

    def test_replicas_on_postgresql(self):
        self.install("--set=replicas=3", *ON_POSTGRESQL)
        pods = self.pods(3)
        eventually("the budget to count them", lambda: self.get(
            "poddisruptionbudget", "replan")["status"]["desiredHealthy"] == 2)
        with contextlib.ExitStack() as database:
            database.enter_context(postgresql("s3:c@r/t"))
            self.check_closure_outlives_pod(pods[0], pods[1])
            with self.start(pods[2]) as server:
                database.close()
                eventually("it to be unready", lambda: not passes(server["readinessProbe"]))
                self.assertTrue(passes(server["livenessProbe"]))

    def test_autoscaler_takes_over_the_count(self):
        self.install("--set=autoscaling.enabled=true,autoscaling.minReplicas=4", *ON_POSTGRESQL)
        self.pods(4)

    def test_behind_a_mesh(self):
        self.install("--set=tls.enabled=false,tokens.enabled=false,behindProxy=true",
                     "--set=resources.limits.cpu=2,nodeSelector.disk=ssd,podLabels.team=fleet",
                     "--set=image.pullSecrets={pull},service.type=LoadBalancer",
                     release="a-release-name-that-is-as-long-as-helm-allows-it-to-b")
        with self.start(self.pods(1)[0]):
            run(BIN / "replan", "map", "list")

    def test_client_certificates(self):
        self.install("--set=tokens.enabled=false,tls.clientCaSecret=database")
        with self.start(self.pods(1)[0]):
            self.assertRaisesRegex(AssertionError, "unavailable", admin, "map", "list")

    def test_dashboard(self):
        self.install("--set=monitoring.dashboard=true")
        (found,) = self.get("configmaps", "--selector=grafana_dashboard")["items"]
        self.assertEqual(found["data"]["replan.json"],
                         (CHART / "monitoring/dashboard.json").read_text())

    def test_rules_are_narrowed_to_the_release(self):
        text = run("helm", "template", "site", CHART, "--namespace=fleet",
                   "--set=monitoring.enabled=true", "--show-only=templates/monitoring.yaml")
        self.assertEqual(set(re.findall(r'job="[^"]*"[^}]{18}', text)),
                         {'job="site-replan-http",namespace="fleet"'})
        (rules,) = [part for part in text.split("\n---\n") if "kind: PrometheusRule" in part]
        run("promtool", "check", "rules", "/dev/stdin", input=rules.partition("\nspec:\n")[2])

    @unittest.skipUnless("OPERATOR_CRDS" in os.environ, "OPERATOR_CRDS is not set")
    def test_prometheus_operator(self):
        run("kubectl", "create", "--filename", os.environ["OPERATOR_CRDS"])
        run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
        self.install("--set=monitoring.enabled=true,monitoring.labels.release=watch")
        found = self.get("servicemonitors,prometheusrules", "--selector=release=watch")
        self.assertEqual(len(found["items"]), 2)

    def test_refuses_unsafe_values(self):
        for values, error in [
            ("replicas=2", "need postgresql.url"),
            ("autoscaling.enabled=true", "need postgresql.url"),
            ("tls.enabled=false", "needs TLS"),
            ("tokens.enabled=false", "needs TLS"),
            ("tls.enabled=false,behindProxy=true,tls.clientCaSecret=x", "needs tls.enabled"),
            ("postgresql.url=postgresql://me:word@db/replan", "keep the password out"),
            ("postgresql.url=postgresql://db/replan?password=word", "keep the password out"),
            ("postgresql.url=memory,replicas=2", "must start with postgresql://"),
            ("flags.store=memory", "the chart's to set"),
            ("replicaCount=2", "replicaCount"),
        ]:
            with self.assertRaisesRegex(AssertionError, f"(?s)Error:.*{error}", msg=values):
                run("helm", "template", CHART, f"--set={values}")


if __name__ == "__main__":
    enter_private_network()
    unittest.main()
