"""Values framed for a Confluent Schema Registry. All but the settings need the extra `schema-registry`."""
