"""Apache Kafka's jars: resolved once with Maven, then kept in the user's cache folder."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

POM = Path(__file__).with_name("kafka_pom.xml")
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
OLDEST_JAVA = 17
DOWNLOAD_SECONDS = 280  # about 60 MB, and within the limit of the test that asks first


def jar_folder():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "atn-tests" / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"


@functools.cache
def missing_tool():
    """What this machine lacks to run Apache Kafka, or None."""
    if shutil.which("java") is None:
        return f"Java {OLDEST_JAVA} or newer"
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if version is None or int(version[1]) < OLDEST_JAVA:
        return f"Java {OLDEST_JAVA} or newer"
    if not jar_folder().is_dir() and shutil.which("mvn") is None:
        return "Maven"
    return None


@functools.cache
def class_path():
    folder = jar_folder()
    if not folder.is_dir():
        _download(folder)
    return str(folder / "*")


def _download(folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        shutil.copy(POM, Path(scratch, "pom.xml"))
        command = ["mvn", "--batch-mode", "--quiet", COPY_DEPENDENCIES, "-DoutputDirectory=jars"]
        maven = subprocess.run(command, cwd=scratch, capture_output=True, text=True, timeout=DOWNLOAD_SECONDS)
        if maven.returncode:
            raise RuntimeError(f"Maven could not resolve Apache Kafka:\n{maven.stdout}{maven.stderr}")
        try:
            # The folder appears whole or not at all.
            Path(scratch, "jars").rename(folder)
        except OSError:
            if not folder.is_dir():  # else another run was quicker
                raise
