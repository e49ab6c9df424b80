"""Builds the Dockerfile and runs the result, with debootstrap and chroot for an engine.

Needs root. Run as a program, it builds the image in build/image.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from support import ROOT, run

IMAGE = ROOT / "build/image"
CLEAN_ROOT = ROOT / "tests/deploy/clean-root"


def instructions():
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line.strip() and not line.startswith("#"):
            yield line.split(maxsplit=1)


def copy_context(directory):
    ignored = (ROOT / ".dockerignore").read_text().split()
    anywhere = [f"--exclude={name[3:]}" for name in ignored if name.startswith("**/")]
    at_top = [f"--exclude=./{name}" for name in ignored if not name.startswith("**/")]
    archive = directory.with_suffix(".tar")
    directory.mkdir()
    run("tar", "-cf", archive, "-C", ROOT, *anywhere, *at_top, ".")
    run("tar", "-xf", archive, "-C", directory, "--no-same-owner")


class Stage:
    def __init__(self, root, base):
        self.root = root
        self.directory = "/"
        self.config = {"ENV": {}}
        if base == "scratch":
            root.mkdir()
        else:
            assert base == "debian:12-slim", f"no stand-in for {base}"
            run(CLEAN_ROOT, "create", root)

    def path(self, name):
        return self.root / os.path.join(self.directory, name).lstrip("/")

    def copy(self, arguments, sources):
        options = dict(word[2:].split("=") for word in arguments if word.startswith("--"))
        assert set(options) <= {"from", "chown"}, options
        *names, target = [word for word in arguments if not word.startswith("--")]
        self.path(target).mkdir(parents=True, exist_ok=True)
        for name in names:
            source = sources[options.get("from")] / name.lstrip("/")
            assert source.is_dir() or target.endswith("/"), "files go into a directory"
            run("cp", "-a", f"{source}/." if source.is_dir() else source, self.path(target))
        if "chown" in options:
            run("chown", "-R", options["chown"], self.path(target))

    def follow(self, word, rest, sources):
        if word == "COPY":
            self.copy(rest.split(), sources)
        elif word == "WORKDIR":
            self.path(rest).mkdir(parents=True, exist_ok=True)
            self.directory = rest
        elif word == "RUN":
            assert self.config == {"ENV": {}}, "RUN after ENV or USER is not followed"
            subprocess.run([CLEAN_ROOT, "run", self.root, self.directory, "sh", "-c", rest],
                           check=True)
        elif word == "ENV":
            self.config["ENV"].update(pair.split("=", 1) for pair in shlex.split(rest))
        else:
            assert word in ("USER", "VOLUME", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT"), word
            self.config[word] = rest


def build():
    shutil.rmtree(IMAGE, ignore_errors=True)
    IMAGE.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=IMAGE) as work:
        sources = {None: Path(work, "context")}
        copy_context(sources[None])
        for word, rest in instructions():
            print(word, rest, flush=True)
            if word == "FROM":
                base, _, name = rest.partition(" AS ")
                stage = Stage(Path(work, f"stage-{name}"), base)
                sources[name] = stage.root
            else:
                stage.follow(word, rest, sources)
        stage.root.rename(IMAGE / "root")
    (IMAGE / "config.json").write_text(json.dumps(stage.config))
    print("Built", run("du", "-sh", "--apparent-size", IMAGE / "root"), end="")


class Container:
    """Gives commands that run as the image's user, on its root made read-only.

    `mounts` maps paths in the image to directories. They share the caller's network.
    """

    def __init__(self, mounts, environment):
        self.config = json.loads((IMAGE / "config.json").read_text())
        self.mounts = mounts
        self.environment = self.config["ENV"] | environment

    def command(self, *words):
        root = IMAGE / "root"
        # What an engine adds to an image.
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        for target in ["dev", "proc", *self.mounts]:
            (root / target.lstrip("/")).mkdir(parents=True, exist_ok=True)
        steps = [
            ["mount", "--bind", "-o", "ro", root, root],
            ["mount", "-t", "proc", "proc", root / "proc"],
            ["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", root / "dev"],
            ["cp", "-a", "/dev/null", "/dev/urandom", root / "dev"],
            *(["mount", "--bind", directory, f"{root}{target}"]
              for target, directory in self.mounts.items()),
            ["exec", "env", "-i", *(f"{name}={value}" for name, value in self.environment.items()),
             shutil.which("chroot"), f"--userspec={self.config['USER']}", "--groups=", root,
             *words],
        ]
        return ["unshare", "--mount", "sh", "-c",
                " && ".join(shlex.join(map(str, step)) for step in steps)]

    def entrypoint(self, *arguments):
        return self.command(*json.loads(self.config["ENTRYPOINT"]), *arguments)

    def healthy(self):
        check = self.config["HEALTHCHECK"].partition(" CMD ")[2]
        return subprocess.run(self.command("/bin/sh", "-c", check)).returncode == 0


def enter_private_network():
    """Restarts this program where there is only loopback, and every port is free."""
    if "IN_PRIVATE_NETWORK" not in os.environ:
        os.execvp("unshare", ["unshare", "--net", "env", "IN_PRIVATE_NETWORK=1", *sys.orig_argv])
    run("ip", "link", "set", "lo", "up")


if __name__ == "__main__":
    build()
