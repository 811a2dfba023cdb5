"""What any process that keeps a model running needs, whether its posts come from Kafka or over HTTP.

`process` begins and ends it, `models` keeps its model current, and `health`, `metrics` and `status` tell the
operator how it is doing. Nothing here imports Faust or a Kafka client.
"""
