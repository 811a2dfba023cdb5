import io
import json
import ssl
import subprocess
import sys
from types import SimpleNamespace

import fastavro
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient

from stream.errors import SettingsError
from stream.events import EventSettings, Reason, RegistryUnavailable, Transformer, parse_text_fields, survey
from stream.events import registry as registry_package
from stream.events.registry.avro import DEEPEST_NESTING
from stream.events.registry.client import Registry
from stream.events.registry.codec import RegistryCodec
from tests.support.events import ToyModel
from tests.support.registry import (
    AVRO_POST,
    FORMATS,
    JSON_POST,
    StandInRegistry,
    deserialize,
    message_class,
    serialize,
)

POST = {"id": 7, "text": "an 1d1ot"}
REPORT = {"changed": True, "defenses": ["leetspeak"], "model": "0123abcd"}


@pytest.fixture
def registry():
    with StandInRegistry() as standing_in:
        yield standing_in


def settings_for(registry, **settings):
    defaults = {"value_format": "schema-registry", "schema_registry_url": registry.url, "output_topic": "out"}
    return EventSettings(**defaults | settings)


def run(registry, record, **settings):
    value, headers = record
    batch = settings_for(registry, **settings).transformer(ToyModel())([value], [headers])
    assert not batch.dead_letters
    return batch.outputs[0], batch.headers.get(0, [])


def framed(registry, schema, payload):
    return b"\0" + registry.client().register_schema("in-value", schema).to_bytes(4) + payload


def avro_record(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": types[key]} for key in types]}


@pytest.mark.parametrize("format", FORMATS)
class TestEveryFormat:
    @pytest.mark.parametrize("in_header", [False, True])
    def test_a_stock_deserializer_reads_the_added_fields(self, registry, format, in_header):
        value, headers = run(registry, serialize(registry, format, "in", POST, in_header))
        event = deserialize(registry, format, "out", value, headers)
        assert event == POST | {"normalized_text": "an idiot", "normalization": REPORT}
        assert (bool(headers), len(registry.subjects["out-value"])) == (in_header, 1)

    def test_edits_and_signals_fit_the_schema(self, registry, format):
        output = run(
            registry, serialize(registry, format, "in", POST), include_edits=True, include_signals=True
        )
        report = deserialize(registry, format, "out", *output)["normalization"]
        assert (report["score"], report["edits"][1]["start"], report["revealed"][0]["end"]) == (0.9, 5, 8)

    def test_replace_loses_nothing_in_a_second_pass(self, registry, format):
        record = serialize(registry, format, "in", POST)
        for _ in range(2):
            record = run(registry, record, output_mode="replace")
            event = deserialize(registry, format, "out", *record)
            assert event == {
                "id": 7,
                "text": "an idiot",
                "original_text": "an 1d1ot",
                "normalization": REPORT,
            }

    @pytest.mark.parametrize("in_header", [False, True])
    def test_replace_can_leave_the_schema_unchanged(self, registry, format, in_header):
        record = serialize(registry, format, "in", POST, in_header)
        value, headers = run(registry, record, output_mode="replace", output_schema="unchanged")
        assert deserialize(registry, format, "out", value, headers) == {"id": 7, "text": "an idiot"}
        assert json.loads(dict(headers)["atn.original"]) == {"text": "an 1d1ot"}
        assert (len(registry.schemas), list(registry.subjects)) == (1, ["in-value"])

    def test_the_slim_form(self, registry, format):
        value, _ = serialize(registry, format, "in", POST)
        (output,) = settings_for(registry).transformer(ToyModel())([value], slim=True).outputs
        event = deserialize(registry, format, "out", output, [])
        assert event == POST | {"normalization": REPORT | {"skipped": "too_large"}}

    def test_an_outage_blames_no_record_and_spares_known_schemas(self, registry, format):
        value, _ = serialize(registry, format, "in", POST)
        settings = settings_for(registry)
        transformer = settings.transformer(ToyModel())
        registry.is_down = True
        with pytest.raises(RegistryUnavailable, match="HTTP 503"):
            transformer([value])
        registry.is_down = False
        batch = transformer([value])
        registry.is_down = True
        assert batch.changed == [0]
        assert settings.transformer(ToyModel())([value]).outputs == batch.outputs

    def test_every_damaged_value_is_forwarded_or_kept_whole(self, registry, format):
        value, _ = serialize(registry, format, "in", POST)
        values = [value[:end] for end in range(len(value))]
        values += [
            value[:at] + byte + value[at + 1 :] for at in range(len(value)) for byte in (b"\xff", b"\x7e")
        ]
        batch = settings_for(registry).transformer(ToyModel())(values)
        reasons = {letter.reason for letter in batch.dead_letters.values()}
        assert reasons > {Reason.NOT_FRAMED, Reason.UNKNOWN_SCHEMA}
        for index, output in enumerate(batch.outputs):
            if letter := batch.dead_letters.get(index):
                assert (output, "1d1ot" in letter.message) == (values[index], False)
            else:
                assert output[:5] == b"\0\0\0\0\2"

    def test_a_survey_registers_nothing(self, registry, format):
        value, _ = serialize(registry, format, "in", POST)
        assert survey(settings_for(registry, text_fields="body"), [value]).strings == {"text": 1}
        assert list(registry.subjects) == ["in-value"]

    def test_with_the_librarys_mock_client(self, format):
        client = SchemaRegistryClient.new_client({"url": "mock://"})
        mock = SimpleNamespace(client=lambda: client)
        codec = RegistryCodec(Registry(client), parse_text_fields("text"), "out", extends=True)
        (output,) = Transformer(ToyModel(), codec=codec)([serialize(mock, format, "in", POST)[0]]).outputs
        assert deserialize(mock, format, "out", output, [])["normalized_text"] == "an idiot"


class TestAvro:
    def test_arrays_maps_unions_and_references(self, registry):
        embed = avro_record("a.Embed", title=["null", "string"])
        registry.client().register_schema("embed", Schema(json.dumps(embed), "AVRO"))
        types = {
            "embeds": {"type": "array", "items": ["a.Embed", avro_record("Poll", title="string")]},
            "tags": {"type": "array", "items": "string"},
            "meta": {"type": "map", "values": "string"},
        }
        post = {
            "embeds": [("a.Embed", {"title": None}), ("Poll", {"title": "h1"})],
            "tags": ["1t"],
            "meta": {"a.b": "1"},
        }
        named = {}
        fastavro.parse_schema(embed, named)
        payload = io.BytesIO()
        fastavro.schemaless_writer(payload, fastavro.parse_schema(avro_record("Post", **types), named), post)
        schema = Schema(
            json.dumps(avro_record("Post", **types)), "AVRO", [SchemaReference("a.Embed", "embed", 1)]
        )
        record = framed(registry, schema, payload.getvalue()), []
        output = run(registry, record, text_fields='embeds[].title,tags[],meta["a.b"],meta.absent')
        assert deserialize(registry, "avro", "out", *output) == {
            "embeds": [{}, {"title": "h1", "normalized_title": "hi"}],
            "tags": ["1t"],
            "normalized_tags": ["it"],
            "meta": {"a.b": "1", "normalized_a.b": "i"},
            "normalization": REPORT,
        }

    def test_other_values_keep_their_bytes(self, registry):
        types = {
            "at": {"type": "long", "logicalType": "timestamp-millis"},
            "number": ["int", "long", "float", "double"],
            "word": ["string", {"type": "enum", "name": "Mood", "symbols": ["glad"]}],
            "twin": [avro_record("A", n="int"), avro_record("B", n="int")],
            "text": "string",
        }
        # A time after the year 9999, then the second branch of each union, and the text.
        payload = b"\xfe" + b"\xff" * 7 + b"\x01" + b"\x02\x02" + b"\x02\x00" + b"\x02\x02" + b"\x04h1"
        value = framed(registry, Schema(json.dumps(avro_record("Post", **types)), "AVRO"), payload)
        output, _ = run(registry, (value, []), output_mode="replace", output_schema="unchanged")
        assert output == value.replace(b"h1", b"hi")

    def test_nesting_has_a_limit_and_no_depth_crashes_the_reader(self, registry):
        schema = Schema(json.dumps(avro_record("Post", parent=["null", "Post"], text="string")), "AVRO")
        depths = [DEEPEST_NESTING, DEEPEST_NESTING + 1, 200_000]
        values = [
            framed(registry, schema, b"\x02" * (depth - 1) + b"\0" + b"\x04h1" * depth) for depth in depths
        ]
        batch = settings_for(registry).transformer(ToyModel())(values)
        assert batch.changed == [0]
        assert [letter.reason for letter in batch.dead_letters.values()] == [Reason.UNDECODABLE] * 2

    @pytest.mark.parametrize(("items", "reason"), [("null", "unsupported_schema"), ("int", "undecodable")])
    def test_an_array_cannot_claim_more_items_than_the_value_has(self, registry, items, reason):
        schema = Schema(json.dumps(avro_record("Post", many={"type": "array", "items": items})), "AVRO")
        value = framed(registry, schema, b"\xfe" + b"\xff" * 7 + b"\x01")
        assert settings_for(registry).transformer(ToyModel())([value]).dead_letters[0].reason == reason

    def test_a_field_of_our_name_is_written_over(self, registry):
        schema = AVRO_POST | {"fields": [*AVRO_POST["fields"], {"name": "Normalized_Text", "type": "string"}]}
        output = run(
            registry, serialize(registry, "avro", "in", POST | {"Normalized_Text": "nice"}, schema=schema)
        )
        assert "nice" not in deserialize(registry, "avro", "out", *output).values()


class TestProtobuf:
    ENVELOPE = message_class(
        "Envelope",
        """name: "embed.proto" package: "a" syntax: "proto3"
        message_type { name: "Embed" field { name: "title" number: 1 type: TYPE_STRING } }""",
        """name: "envelope.proto" syntax: "proto3" dependency: "embed.proto"
        message_type { name: "Unused" }
        message_type { name: "Envelope"
          field { name: "embeds" number: 1 label: LABEL_REPEATED type_name: ".a.Embed" }
          field { name: "tags" number: 2 label: LABEL_REPEATED type: TYPE_STRING }
          field { name: "meta" number: 3 label: LABEL_REPEATED type_name: ".Envelope.MetaEntry" }
          nested_type { name: "MetaEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_STRING }
            field { name: "value" number: 2 type: TYPE_STRING } } }""",
    )

    def test_arrays_maps_and_imports(self, registry):
        post = {"embeds": [{"title": "h1"}], "tags": ["1t"], "meta": {"a": "1", "Normalized_A": "nice"}}
        record = serialize(registry, "protobuf", "in", post, schema=self.ENVELOPE)
        output = run(registry, record, text_fields="embeds[].title,tags[],meta.a")
        assert deserialize(registry, "protobuf", "out", *output) == {
            "embeds": [{"title": "h1", "normalized_title": "hi"}],
            "tags": ["1t"],
            "normalized_tags": ["it"],
            "meta": {"a": "1", "normalized_a": "i"},
            "normalization": REPORT,
        }
        assert len(registry.subjects["embed.proto"]) == 1
        assert self.ENVELOPE.FromString(output[0][7:]).tags == ["1t"], "the producer's own class reads it too"

    def test_unknown_fields_stay_unless_they_have_our_numbers(self, registry):
        value, _ = serialize(registry, "protobuf", "in", POST)
        unknown, forged = b"\x4a\x04kept", b"\x92\xea\x30\x04nice" + b"\xfa\xe9\x30\x06\x12\x04nice"
        output, _ = run(registry, (value + unknown + forged, []))
        assert (unknown in output, b"nice" in output) == (True, False)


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


class TestConnection:
    @pytest.mark.parametrize(("status", "advice"), [(403, "lacks the right"), (409, "compatibility to NONE")])
    def test_a_refused_output_schema_blames_no_record(self, registry, status, advice):
        record = serialize(registry, "avro", "in", POST)
        registry.refuses_writes = status
        with pytest.raises(RegistryUnavailable, match=f"out-value.*{advice}"):
            run(registry, record)

    def test_nor_does_a_wrong_url_or_a_closed_port(self):
        with StandInRegistry() as registry:
            record = serialize(registry, "avro", "in", POST)
            with pytest.raises(RegistryUnavailable, match="HTTP 404; check ATN_SCHEMA_REGISTRY_URL"):
                run(registry, record, schema_registry_url=registry.url + "/wrong")
        with pytest.raises(RegistryUnavailable, match="does not answer"):
            run(registry, record)

    def test_login_and_mutual_tls(self, tmp_path):
        certificate, key, password = tmp_path / "certificate", tmp_path / "key", tmp_path / "password"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
        subprocess.run([*request.split(), *files], check=True, capture_output=True)
        password.write_text("hunter:2\r\n")
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
        tls.load_cert_chain(certificate, key)
        tls.verify_mode = ssl.CERT_REQUIRED
        steps = [
            ("not trusted", {"schema_registry_ca_file": certificate}),
            ("does not answer", {"schema_registry_cert_file": certificate, "schema_registry_key_file": key}),
            ("HTTP 401", {"schema_registry_username": "me", "schema_registry_password_file": password}),
        ]
        given = {}
        with StandInRegistry("me:hunter:2", tls) as registry:
            for complaint, remedy in steps:
                with pytest.raises(RegistryUnavailable, match=complaint):
                    settings_for(registry, **given).check_registry()
                given |= remedy
            settings_for(registry, **given).check_registry()

    def test_a_missing_extra_is_named(self, registry, monkeypatch):
        for name in ("codec", "avro"):
            monkeypatch.delitem(sys.modules, f"stream.events.registry.{name}")
            monkeypatch.delattr(registry_package, name)
        monkeypatch.setitem(sys.modules, "fastavro", None)
        with pytest.raises(SettingsError, match=r"fastavro is missing.*\[schema-registry\]"):
            settings_for(registry).codec()
