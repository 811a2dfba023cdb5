"""The Dockerfile's own steps, run outside Docker, and their result run as its user on real Kafka.

`.ci/check-deploy --image` runs this, as root. The system's Python stands in for the base images, and a
scratch folder for /opt and /src. Build arguments come from the environment.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.audit import Rig
from tests.support.kafka import free_port
from tests.support.worker import wait_for

ROOT = Path(__file__).parents[2]
SYSTEM_PYTHON = "/usr/bin/python3"
BUILD_SECONDS = 1800


class Image:
    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        (folder / "bin/python").symlink_to(SYSTEM_PYTHON)
        self.settings = {}
        text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
        for line in re.sub(r"/(opt|src)\b", rf"{folder}/\1", text).splitlines():
            if line and not line.startswith("#"):
                print(line)
                self._follow(*line.split(maxsplit=1))

    def _follow(self, instruction, rest):
        match instruction:
            case "FROM":
                self.environment = {"PATH": f"{self.folder}/bin:/usr/bin:/bin"}
            case "ARG":
                name, default = rest.split("=")
                self.environment[name] = os.environ.get(name, default)
            case "ENV":
                pairs = rest.replace("$PATH", self.environment["PATH"]).split()
                self.environment |= dict(pair.split("=", 1) for pair in pairs)
            case "WORKDIR":
                self._workdir = Path(rest)
                self._workdir.mkdir()
            case "COPY" if rest.startswith("--from="):
                # The last stage has only what is copied into it.
                _, kept, _ = rest.split()
                for path in {self._workdir, *Path(kept).parent.iterdir()} - {Path(kept)}:
                    shutil.rmtree(path)
            case "COPY":
                *sources, target = rest.split()
                assert {f"!{source}" for source in sources} <= set(
                    (ROOT / ".dockerignore").read_text().split()
                )
                subprocess.run(["cp", "-R", *sources, self._workdir / target], cwd=ROOT, check=True)
            case "RUN":
                # The machine's own settings say how to reach a package index.
                environment = os.environ | self.environment
                subprocess.run(rest, shell=True, cwd=self._workdir, env=environment, check=True)
            case _:
                self.settings[instruction] = rest

    def start(self, command, **variables):
        user, group = map(int, self.settings["USER"].split(":"))
        environment = self.environment | {"HOME": "/"} | variables
        return subprocess.Popen(command, user=user, group=group, extra_groups=[], env=environment, cwd="/")


@pytest.fixture(scope="module")
def image():
    with tempfile.TemporaryDirectory(prefix="atn-image-") as folder:
        Path(folder).chmod(0o755)
        yield Image(Path(folder))


@pytest.mark.timeout(BUILD_SECONDS)
def test_the_user_can_read_everything_and_write_nothing(image):
    assert not image.settings["USER"].startswith("0")
    script = f'test -z "$(find {image.folder} ! -type l \\( -writable -o ! -readable \\) 2>&1)"'
    assert image.start(["sh", "-c", script]).wait() == 0


def test_the_worker_runs_as_that_user_and_passes_the_health_check(image, real_kafka):
    entry_point = json.loads(image.settings["ENTRYPOINT"])
    health_check = json.loads(image.settings["HEALTHCHECK"].partition("CMD")[2])
    with Rig(real_kafka) as rig:
        settings = {
            "ATN_BROKERS": real_kafka.address,
            "ATN_INPUT_TOPIC": rig.input,
            "ATN_OUTPUT_TOPIC": rig.output,
            "ATN_DEAD_LETTER_TOPIC": rig.dead,
            "ATN_GROUP_ID": rig.group,
            "ATN_HTTP_HOST": "127.0.0.1",
            "ATN_HTTP_PORT": str(free_port()),
        }
        assert image.start(health_check, **settings).wait() == 1
        assert image.start([*entry_point, "check"], **settings).wait() == 0
        assert image.start([*entry_point, "feed", "--count", "1000"], **settings).wait() == 0
        worker = image.start([*entry_point, *json.loads(image.settings["CMD"])], **settings)
        try:
            wait_for(lambda: sum(rig.committed().values()) == 1000, "the worker to catch up")
            assert image.start(health_check, **settings).wait() == 0
        finally:
            worker.terminate()
        assert worker.wait(20) == 0
        assert "you are an idiot" in {event["normalized_text"] for event in rig.events()}
