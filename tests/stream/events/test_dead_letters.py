import gzip

import pytest

from stream.events import Reason, Transformer
from tests.support.events import ToyModel

EVENT = '{"text":"secret h1"}'
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# 123 and 31488 put a brace where big-endian text has one.
SCHEMA_IDS = [0, 1, 123, 31488, 100_001]

CASES = [
    (b"", Reason.INVALID_JSON, "empty"),
    (b" \n", Reason.INVALID_JSON, "empty"),
    (b"secret", Reason.INVALID_JSON, "at character 1"),
    (b'{"text":"secret', Reason.INVALID_JSON, "Unterminated string starting at character 9"),
    (b'{"text":"secret",}', Reason.INVALID_JSON, "at character"),
    (b'{"text":"secret"}{}', Reason.INVALID_JSON, "at character 18"),
    (b'{"text":"secret\\x"}', Reason.INVALID_JSON, "escape"),
    (b'{"text":"secret","n":NaN}', Reason.INVALID_JSON, "NaN"),
    (b'{"text":"secret","n":01}', Reason.INVALID_JSON, "at character"),
    (b'{\xff"text":"secret"}', Reason.INVALID_JSON, "at character 2"),
    (b'{"a":' * 5000, Reason.INVALID_JSON, "at character 25001"),
    (gzip.compress(EVENT.encode(), mtime=0), Reason.INVALID_JSON, "gzip"),
    (f"[{EVENT}]".encode(), Reason.NOT_AN_OBJECT, "an array"),
    (b"[" * 5000 + b"]" * 5000, Reason.NOT_AN_OBJECT, "an array"),
    (b'"secret"', Reason.NOT_AN_OBJECT, "a string"),
    (b"12", Reason.NOT_AN_OBJECT, "a number"),
    (b"true", Reason.NOT_AN_OBJECT, "a boolean"),
    (b"null", Reason.NOT_AN_OBJECT, "null"),
    *[(EVENT.encode(encoding), Reason.NOT_UTF8, encoding[:6].upper()) for encoding in WIDE],
    *[
        (
            b"\0" + schema_id.to_bytes(4) + payload,
            Reason.SCHEMA_REGISTRY,
            f"Registry framing (schema id {schema_id})",
        )
        for schema_id in SCHEMA_IDS
        for payload in (EVENT.encode(), b"\x0e\x0csecret")
    ],
]


@pytest.mark.parametrize("fields", ["text", "post.title"])
@pytest.mark.parametrize(("value", "reason", "words"), CASES, ids=[repr(case[0][:24]) for case in CASES])
def test_a_dead_letter_keeps_its_bytes_and_names_its_cause(fields, value, reason, words):
    batch = Transformer(ToyModel(), fields)([value])
    letter = batch.dead_letters[0]
    assert batch.outputs == [value]
    assert letter.reason is reason
    assert words in letter.message
    assert "secret" not in letter.message
