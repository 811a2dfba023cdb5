import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from normalizer.cache import default_model

EXAMPLE = Path(__file__).parents[2] / "examples" / "spark_job.py"


@pytest.mark.spark
def test_the_job_adds_the_readings(tmp_path):
    pq.write_table(
        pa.table({"id": ["007", "8", "9"], "text": ["you are an 1d10t", None, ""]}), tmp_path / "in"
    )
    local = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "--master local[1] --conf spark.ui.enabled=false pyspark-shell",
    }
    command = [sys.executable, EXAMPLE, default_model(), tmp_path / "in", tmp_path / "out"]
    subprocess.run(command, env=os.environ | local, cwd=tmp_path, check=True)
    output = pq.read_table(tmp_path / "out").to_pydict()
    assert (output["id"], output["normalized_text"]) == (["007", "8", "9"], ["you are an idiot", None, ""])
