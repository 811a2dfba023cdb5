"""A real Apicurio Registry on loopback: fetched once with Maven, then kept in the user's cache folder."""

import subprocess
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError

from tests.support.kafka import HOST, free_port
from tests.support.kafka_install import DOWNLOAD_SECONDS, jar_folder
from tests.support.worker import wait_for

VERSION = "2.6.13.Final"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
# They cut the start to a few seconds.
JAVA_OPTIONS = ("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def runner_jar():
    folder = jar_folder().with_name(f"apicurio-{VERSION}")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            command = ["mvn", "--batch-mode", "--quiet", COPY, artifact, "-DoutputDirectory=."]
            subprocess.run(command, cwd=scratch, check=True, timeout=DOWNLOAD_SECONDS)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(scratch, "app"), filter="data")
            # The folder appears whole or not at all.
            Path(scratch, "app").rename(folder)
    return next(folder.glob("*-runner.jar"))


class Apicurio:
    def __init__(self, folder):
        port = free_port()
        self.url = f"http://{HOST}:{port}/apis/ccompat/v7"
        self._log = folder / "log"
        addresses = [f"-Dquarkus.http.host={HOST}", f"-Dquarkus.http.port={port}"]
        with self._log.open("wb") as log:
            command = ["java", *JAVA_OPTIONS, *addresses, "-jar", runner_jar()]
            self._process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        self._client = None

    def __enter__(self):
        try:
            wait_for(self._answers, "Apicurio")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def client(self):
        self._client = self._client or SchemaRegistryClient({"url": self.url, "max.retries": 0})
        return self._client

    @property
    def subjects(self):
        return {subject: self.client().get_versions(subject) for subject in self.client().get_subjects()}

    def emptied(self):
        """A subject can go only once nothing refers to it."""
        while subjects := self.client().get_subjects():
            gone = [self._delete(subject) for subject in subjects]
            assert any(gone), subjects
        self._client = None
        return self

    def _delete(self, subject):
        with suppress(SchemaRegistryError):
            self.client().delete_subject(subject)
            self.client().delete_subject(subject, permanent=True)
        return subject not in self.client().get_subjects()

    def _answers(self):
        assert self._process.poll() is None, self._log.read_text()
        with suppress(Exception):
            return self.client().get_subjects() == []
        return False
