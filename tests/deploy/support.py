"""What the checks of the deployment files and the examples share."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("REPLAN_BIN", ROOT / "build/bin"))
WAREHOUSE = ROOT / "maps/warehouse.map"

# Settings meant for a real server, client or cluster must not reach these.
for name in [name for name in os.environ if name.startswith(("REPLAN_", "HELM_KUBE", "PG"))]:
    del os.environ[name]
os.environ["no_proxy"] = "127.0.0.1,localhost"


def run(*command, **options):
    """Returns what the command prints, or fails with its errors."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def serving(*command, **options):
    """Runs a server. Its `ports` maps "grpc", "http" and so on to addresses."""
    with running(*command, stdout=subprocess.PIPE, **options) as process:
        words = process.stdout.readline().split()
        assert words[:1] == ["ready"], "the server did not start"
        process.ports = dict(word.split("=") for word in words[1:])
        yield process


def replan_server(*flags):
    return serving(BIN / "replan-server", "--store=memory", "--log-level=warn",
                   "--listen=127.0.0.1:0", "--http=127.0.0.1:0", *flags)


def make_credentials(directory, *hosts):
    run(ROOT / "deploy/make-credentials", directory, *hosts)
    return directory


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(what, check, seconds=120):
    """Returns the first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(OSError):
            if value := check():
                return value
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.25)
