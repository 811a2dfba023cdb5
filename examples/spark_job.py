"""Adds `normalized_text` to a Parquet corpus with Spark: `spark-submit spark_job.py MODEL INPUT OUTPUT`.

Every executor needs this project and pyarrow installed. Spark sends them the model file.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StringType, StructField, StructType


def with_readings(posts: DataFrame, model: Path) -> DataFrame:
    posts.sparkSession.sparkContext.addFile(str(model))

    def normalize(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        import torch

        from normalizer import Normalizer

        # Spark runs a task on every core already.
        torch.set_num_threads(1)
        normalizer = Normalizer.load(SparkFiles.get(model.name))
        for batch in batches:
            texts = batch["text"].to_pylist()
            results = normalizer([text or "" for text in texts])
            readings = [text and result.text for text, result in zip(texts, results, strict=True)]
            yield batch.append_column("normalized_text", pa.array(readings, pa.string()))

    return posts.mapInArrow(
        normalize, StructType([*posts.schema, StructField("normalized_text", StringType())])
    )


if __name__ == "__main__":
    model_file, source, destination = sys.argv[1:]
    spark = SparkSession.builder.appName("normalize").getOrCreate()
    with_readings(spark.read.parquet(source), Path(model_file)).write.parquet(destination)
