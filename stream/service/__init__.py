"""`atn serve`: the worker's events over HTTP, with no Kafka."""
