"""A request's events and its growing answer, and one call of the transformer for a slice of several."""

from collections import deque
from collections.abc import Sequence
from http import HTTPStatus
from itertools import islice

from stream.events import Batch, DeadLetter, Transformer, exact
from stream.hosting.metrics import EventMetrics
from stream.service.refusals import MOST_EVENTS, TOO_MANY, Answer, refusal

# The events of one call of the model. Less would spend more on each call's fixed cost. More would keep the
# next request waiting, and the model at work for a client that has gone.
SLICE_BYTES = 128 << 10
# What Python needs to keep an event apart from its array.
EVENT_OVERHEAD_BYTES = 64


class Job:
    """One request. Its body is parsed by the first slice, off the event loop."""

    def __init__(self, body: bytes) -> None:
        self.answer: Answer | None = None
        self.bytes_left = len(body)
        self._events = deque([body])
        self._may_be_array = body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
        # The answer so far, if the body is an array.
        self._array: bytearray | None = None

    @property
    def held_bytes(self) -> int:
        written = self.answer.body if self.answer else self._array or b""
        return self.bytes_left + EVENT_OVERHEAD_BYTES * len(self._events) + len(written)

    @property
    def most_events_left(self) -> int:
        return self._events[0].count(b",") + 1 if self._may_be_array else len(self._events)

    def next_slice(self) -> list[bytes]:
        """The first events that have no answer yet. An event is never cut."""
        if self._may_be_array:
            self._split()
        events: list[bytes] = []
        size = 0
        for event in self._events:
            size += len(event)
            if events and size > SLICE_BYTES:
                break
            events.append(event)
        return events

    def take(self, answers: Sequence[Answer]) -> None:
        """The answers to `next_slice`."""
        self.bytes_left -= sum(len(self._events.popleft()) for _ in answers)
        if self._array is None:
            self.answer = self.answer or answers[0]
            return
        self._array += b",".join(answer.body for answer in answers)
        self._array += b"," if self._events else b"]"
        if not self._events:
            self.answer = Answer(HTTPStatus.OK, self._array)

    def _split(self) -> None:
        self._may_be_array = False
        tree = exact.read_any(self._events[0])
        # Of bad JSON, the transformer says what is wrong.
        if isinstance(tree, DeadLetter) or not isinstance(tree, list):
            return
        if len(tree) > MOST_EVENTS:
            self.answer, self._events = TOO_MANY, deque()
        else:
            self._array, self._events = bytearray(b"["), deque(map(exact.write, tree))
        self.bytes_left = sum(map(len, self._events))


def advance(jobs: Sequence[Job], transformer: Transformer, metrics: EventMetrics) -> None:
    """Answers the next slice of each job. If the transformer raises, no job has moved on."""
    slices = [job.next_slice() for job in jobs]
    values = [event for events in slices for event in events]
    batch = transformer(values)
    metrics.count_in(values, batch)
    metrics.count_out(values, batch)
    answers = (_answer(index, batch) for index in range(len(values)))
    for job, events in zip(jobs, slices, strict=True):
        job.take(list(islice(answers, len(events))))


def _answer(index: int, batch: Batch) -> Answer:
    if letter := batch.dead_letters.get(index):
        return refusal(HTTPStatus.BAD_REQUEST, *letter)
    return Answer(HTTPStatus.OK, batch.outputs[index] or b"")
