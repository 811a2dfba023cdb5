"""Input values in, output values out, with one call of the model for all of them."""

import time
from collections.abc import Iterable, Sequence

import orjson

from stream.events import exact
from stream.events.fields import REPORT_KEY, JsonObject, parse_text_fields
from stream.events.model import Finding, Model, examine
from stream.events.outcomes import Batch, DeadLetter, Skipped
from stream.events.outputs import parse_output
from stream.events.splice import Splicer

# An event with several texts reports the first of these that applies to any of them.
SKIPPED_BY_GRAVITY = (Skipped.ERROR, Skipped.TOO_LONG, Skipped.NO_TEXT)


class Transformer:
    """Keeps no state between calls, and is cheap to make again for a new model."""

    def __init__(
        self, normalizer: Model, text_fields: str | Iterable[str] = "text", include_edits: bool = False
    ) -> None:
        self._model = normalizer
        self._model_id = normalizer.model_id
        self._fields = parse_text_fields(text_fields)
        self._include_edits = include_edits
        first = self._fields[0]
        self._splicer = Splicer(first) if len(self._fields) == 1 and not first.parents else None

    def __call__(self, values: Sequence[bytes | None]) -> Batch:
        """No value makes this raise."""
        batch = Batch()
        # Every value has one slot in `texts` for each field. A slot without a text is empty.
        others: Sequence[int]
        if self._splicer:
            heads, texts, others = self._splicer.read(values)
        else:
            heads, texts, others = [], [""] * (len(values) * len(self._fields)), range(len(values))
        events = self._read_exactly(values, others, texts, batch)

        started = time.perf_counter()
        findings = examine(self._model, texts, self._include_edits, batch.model_errors) if any(texts) else {}
        batch.model_seconds = time.perf_counter() - started

        if self._splicer:
            batch.outputs = self._splicer.write(heads, texts, orjson.dumps(self._report()))
            for index, finding in findings.items():
                if heads[index]:
                    report = self._record(index, {self._fields[0].path: finding}, finding.skipped, batch)
                    batch.outputs[index] = self._splicer.write_one(
                        heads[index], finding.text, orjson.dumps(report)
                    )
        else:
            batch.outputs = [None] * len(values)
        for index in others:
            event = events.get(index)
            batch.outputs[index] = (
                values[index] if event is None else self._write(index, event, findings, batch)
            )
        return batch

    def without_added_text(self, output: bytes) -> bytes:
        """The form of an output event to send when the broker finds the whole one too large."""
        event = parse_output(output)
        for field in self._fields:
            field.holder(event)[field.target] = None
        event[REPORT_KEY].pop("edits", None)
        event[REPORT_KEY]["skipped"] = Skipped.TOO_LARGE
        return exact.write(event)

    def _read_exactly(
        self, values: Sequence[bytes | None], positions: Iterable[int], texts: list[str], batch: Batch
    ) -> dict[int, JsonObject]:
        """Parse the values at `positions` and put their texts into their slots."""
        events = {}
        for index in positions:
            value = values[index]
            if value is None:
                batch.tombstones += 1
            elif isinstance(event := exact.read(value), DeadLetter):
                batch.dead_letters[index] = event
            else:
                events[index] = event
                for slot, field in enumerate(self._fields, index * len(self._fields)):
                    if isinstance(text := field.holder(event).get(field.key), str):
                        texts[slot] = text
        return events

    def _write(self, index: int, event: JsonObject, findings: dict[int, Finding], batch: Batch) -> bytes:
        found = {}
        reasons = []
        has_text = False
        for slot, field in enumerate(self._fields, index * len(self._fields)):
            holder = field.holder(event)
            text = holder.get(field.key)
            if isinstance(text, str):
                has_text = True
                if finding := findings.get(slot):
                    found[field.path] = finding
                    reasons.append(finding.skipped)
                    text = finding.text
            elif text is not None:
                # Beside a text, an absent field is just optional; an array or object may hide words.
                reasons.append(Skipped.NO_TEXT)
                text = None
            _put_last(holder, field.target, text)
        if not has_text:
            reasons.append(Skipped.NO_TEXT)

        if reasons:
            skipped = next((reason for reason in SKIPPED_BY_GRAVITY if reason in reasons), None)
            _put_last(event, REPORT_KEY, self._record(index, found, skipped, batch))
        else:
            _put_last(event, REPORT_KEY, self._report())
        return exact.write(event)

    def _report(self, defenses: Sequence[str] = ()) -> JsonObject:
        report = {"changed": bool(defenses), "defenses": list(defenses), "model": self._model_id}
        if self._include_edits:
            report["edits"] = []
        return report

    def _record(
        self, index: int, found: dict[str, Finding], skipped: Skipped | None, batch: Batch
    ) -> JsonObject:
        """Count an event that has something to report, and return its `normalization`."""
        defenses = list({name: None for finding in found.values() for name in finding.defenses})
        report = self._report(defenses)
        if defenses:
            batch.changed.append(index)
            for name in defenses:
                batch.defenses[name] += 1
        if skipped:
            report["skipped"] = batch.skipped[index] = skipped
        if self._include_edits:
            report["edits"] = [
                {"field": path, **edit._asdict(), "defenses": list(edit.defenses)}
                for path, finding in found.items()
                for edit in finding.edits
            ]
        return report


def _put_last(holder: JsonObject, key: str, value: object) -> None:
    # Some readers match keys whatever their case, and the last one wins: ours must follow a poster's.
    holder.pop(key, None)
    holder[key] = value
