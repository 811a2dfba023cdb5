"""Request bodies in, answers out, with one call of the transformer for all of them."""

from collections.abc import Sequence
from http import HTTPStatus
from typing import NamedTuple

import orjson

from stream.events import Batch, DeadLetter, Transformer, exact
from stream.hosting.metrics import EventMetrics

MOST_EVENTS = 10_000


class Answer(NamedTuple):
    status: HTTPStatus
    body: bytes


def refusal(status: HTTPStatus, reason: str, message: str) -> Answer:
    return Answer(status, orjson.dumps({"error": {"reason": reason, "message": message}}))


def answer_all(bodies: Sequence[bytes], transformer: Transformer, metrics: EventMetrics) -> list[Answer]:
    values: list[bytes] = []
    # For each body: its event's position among the values, its array's positions, or why it has none.
    places: list[int | range | Answer] = []
    for body in bodies:
        events = _events_of_array(body) if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") else None
        if events is None:
            places.append(len(values))
            values.append(body)
        elif len(events) > MOST_EVENTS:
            message = f"the array has more than {MOST_EVENTS:,} events; send it in parts"
            places.append(refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", message))
        else:
            places.append(range(len(values), len(values) + len(events)))
            values += map(exact.write, events)

    batch = transformer(values)
    metrics.count_in(values, batch)
    metrics.count_out(values, batch)
    return [_answer(place, batch) for place in places]


def _events_of_array(body: bytes) -> list[object] | None:
    """None for bad JSON, of which the transformer then says what is wrong."""
    tree = exact.read_any(body)
    return None if isinstance(tree, DeadLetter) or not isinstance(tree, list) else tree


def _answer(place: int | range | Answer, batch: Batch) -> Answer:
    if isinstance(place, Answer):
        return place
    if isinstance(place, range):
        return Answer(HTTPStatus.OK, b"[%b]" % b",".join(_answer(index, batch).body for index in place))
    if letter := batch.dead_letters.get(place):
        return refusal(HTTPStatus.BAD_REQUEST, *letter)
    return Answer(HTTPStatus.OK, batch.outputs[place] or b"")
