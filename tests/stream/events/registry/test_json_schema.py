"""The stock deserializer validates each output against the schema that we registered for it."""

import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference

from tests.support.registry import (
    JSON_POST,
    POST,
    REPORT,
    deserialize,
    framed,
    run,
    schema_of,
    serialize,
)

DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
READ = POST | {"normalized_text": "an idiot"}


def through(registry, schema, event, references=(), **settings):
    value = framed(registry, Schema(json.dumps(schema), "JSON", list(references)), json.dumps(event).encode())
    assert deserialize(registry, "json", "in", value, []) == event
    output = run(registry, (value, []), **settings)
    return deserialize(registry, "json", "out", *output), schema_of(registry, output[0])


def envelope(post, **keywords):
    return DRAFT | {"type": "object", "properties": {"post": post}, "additionalProperties": False} | keywords


def test_json_schema_is_extended_behind_a_reference(registry):
    schema = {
        "title": "Envelope",
        "type": "object",
        "properties": {"posts": {"type": "array", "items": {"$ref": "#/definitions/post"}}},
        "additionalProperties": False,
        "definitions": {"post": JSON_POST},
    }
    record = serialize(registry, "json", "in", {"posts": [POST]}, schema=schema)
    event = deserialize(registry, "json", "out", *run(registry, record, text_fields="posts[].text"))
    assert event["posts"] == [POST | {"normalized_text": "an idiot"}]


SCHEMAS = {
    "$anchor": envelope({"$ref": "#post"}, **{"$defs": {"a": JSON_POST | {"$anchor": "post"}}}),
    "$id": envelope(
        {"$ref": "urn:post"}, **{"$id": "urn:envelope", "$defs": {"a": JSON_POST | {"$id": "urn:post"}}}
    ),
    "a pointer within an $id": envelope({"$id": "urn:post", "$ref": "#/$defs/a", "$defs": {"a": JSON_POST}}),
    "maxProperties": envelope({"maxProperties": 2}, maxProperties=1),
    "propertyNames": envelope({"propertyNames": {"maxLength": 4}}, propertyNames={"const": "post"}),
    "patternProperties": DRAFT | {"patternProperties": {"o": JSON_POST}, "additionalProperties": False},
    "unevaluatedProperties": envelope(
        {"allOf": [{"properties": {"id": {}, "text": {}}}], "unevaluatedProperties": False}
    ),
    "dependentSchemas": envelope({"dependentSchemas": {"text": JSON_POST}}),
}


@pytest.mark.parametrize("keyword", SCHEMAS)
def test_no_keyword_refuses_our_fields(registry, keyword):
    event, _ = through(registry, SCHEMAS[keyword], {"post": POST}, text_fields="post.text")
    assert event == {"post": READ, "normalization": REPORT}


def test_nor_does_a_tuple(registry):
    event, _ = through(
        registry, envelope({"prefixItems": [JSON_POST]}), {"post": [POST]}, text_fields="post[].text"
    )
    assert event["post"] == [READ]


def test_a_reading_need_not_fit_the_rules_of_the_text_that_it_replaces(registry):
    schema = envelope({"type": "array", "uniqueItems": True, "items": {"type": "string", "pattern": "1"}})
    event, _ = through(registry, schema, {"post": ["1i", "i1"]}, text_fields="post[]", output_mode="replace")
    assert event["post"] == ["ii", "ii"]


@pytest.mark.parametrize(("is_closed", "subject"), [(True, "out-value-post.json"), (False, "post")])
def test_a_referenced_schema_is_copied_only_if_it_would_refuse_our_fields(registry, is_closed, subject):
    post = DRAFT | JSON_POST | {"additionalProperties": not is_closed}
    registry.client().register_schema("post", Schema(json.dumps(post), "JSON"))
    references = [SchemaReference("post.json", "post", 1)]
    event, schema = through(
        registry, envelope({"$ref": "post.json"}), {"post": POST}, references, text_fields="post.text"
    )
    assert (event["post"], [reference.subject for reference in schema.references]) == (READ, [subject])
