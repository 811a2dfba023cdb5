"""Reaching a Kafka cluster: its address and credentials, its topics, and a group's lag."""
