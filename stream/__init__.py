"""The Kafka service and the `atn` command."""
