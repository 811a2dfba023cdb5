"""Input values in, output values out, with one call of the model for all of them."""

import time
from collections.abc import Iterable, Sequence

import orjson

from stream.events import exact, reports
from stream.events.codecs import Codec, Event, IncomingHeaders, JsonCodec
from stream.events.fields import REPORT_KEY, JsonObject, OutputMode, parse_text_fields
from stream.events.forgeries import Guard
from stream.events.model import Finding, Model, Wanted, require_matches
from stream.events.modes import Add, Draft, Replace, ReplaceWithHeaders
from stream.events.outcomes import Batch, DeadLetter
from stream.events.outputs import parse_output
from stream.events.splice import Splicer
from stream.events.texts import Texts


class Transformer:
    """A call's outcome depends on no earlier call, and one is cheap to make again for a new model."""

    def __init__(
        self,
        normalizer: Model,
        text_fields: str | Iterable[str] = "text",
        include_edits: bool = False,
        *,
        html_fields: str | Iterable[str] = (),
        markdown_fields: str | Iterable[str] = (),
        name_fields: str | Iterable[str] = (),
        output_mode: OutputMode = "add",
        include_signals: bool = False,
        include_matches: bool = False,
        include_confidences: bool = False,
        codec: Codec | None = None,
    ) -> None:
        """Raises `OptionError` for the fields, and `ModelError` for a model too old for what is asked."""
        self._model = normalizer
        self.fields = parse_text_fields(text_fields, html_fields, markdown_fields, output_mode, name_fields)
        self._wanted = Wanted(
            include_edits or include_confidences, include_signals, include_confidences, include_matches
        )
        if include_matches or any(field.is_name for field in self.fields):
            require_matches(normalizer)
        self._reporter = reports.Reporter(normalizer.model_id, self._wanted)
        self._codec = codec or JsonCodec()
        self.reads_headers = self._codec.reads_headers

        adds = output_mode == "add"
        self._mode = Add() if adds else Replace() if self._codec.has_room else ReplaceWithHeaders()
        self._guard = Guard.of(self.fields, spare_targets=not adds) if self._codec.has_room else Guard()
        first, *more = self.fields
        is_simple = not (more or first.parents or first.depth or first.markup or first.is_name)
        self._splicer = Splicer(first) if adds and is_simple and isinstance(self._codec, JsonCodec) else None

    def __call__(
        self,
        values: Sequence[bytes | None],
        headers: Sequence[IncomingHeaders] | None = None,
        *,
        slim: bool = False,
    ) -> Batch:
        """No value makes this raise. A schema registry can: `RegistryUnavailable`.

        `slim` gives the form to send when the broker finds the whole one too large.
        """
        batch = Batch()
        # 1. Read. The splicer's texts are numbered like their values, and all others follow.
        splicer = None if slim else self._splicer
        heads, simple_texts, others = splicer.read(values) if splicer else ([], [], range(len(values)))
        texts = Texts(simple_texts.copy(), batch.model_errors)
        drafts = {}
        for index in others:
            value, incoming = values[index], headers[index] if headers else ()
            if value is None:
                batch.tombstones += 1
            elif isinstance(event := self._codec.read(value, incoming), DeadLetter):
                batch.dead_letters[index] = event
            else:
                drafts[index] = event, self._draft(event, incoming, texts)

        # 2. Normalize.
        started = time.perf_counter()
        findings = texts.examine(self._model, self._wanted)
        batch.model_seconds = time.perf_counter() - started
        batch.markup_steps = texts.markup_steps

        # 3. Write.
        if splicer:
            self._splice(splicer, heads, simple_texts, findings, batch)
        else:
            batch.outputs = [None] * len(values)
        for index in others:
            batch.outputs[index] = values[index]
        for index, (event, draft) in drafts.items():
            self._write(index, event, draft, findings, slim, batch)
        return batch

    def without_added_text(self, output: bytes) -> bytes:
        """The slim form of an output event in JSON."""
        event = parse_output(output)
        for field in self.fields:
            for holder, _ in field.holders(event):
                holder[field.target] = None
        event[REPORT_KEY] = reports.slimmed(event[REPORT_KEY])
        return exact.write(event)

    def _draft(self, event: Event, headers: IncomingHeaders, texts: Texts) -> Draft:
        self._guard.clear(event.tree)
        draft = Draft(event.tree, headers, [], {})
        for field in self.fields:
            draft.sites += texts.add_field(field, event.tree)
        self._mode.add_claims(draft, texts)
        return draft

    def _splice(
        self,
        splicer: Splicer,
        heads: list[bytes],
        texts: list[str],
        findings: dict[int, Finding],
        batch: Batch,
    ) -> None:
        batch.outputs = splicer.write(heads, texts, orjson.dumps(self._reporter.plain()))
        path = self.fields[0].path
        # Most findings differ in nothing but their text, and can share a report.
        known: dict[object, tuple[JsonObject, bytes]] = {}
        for index, finding in findings.items():
            if index < len(heads) and heads[index]:
                if (facts := finding[1:]) not in known:
                    report = self._reporter.of_findings({path: finding}, (finding.skipped,))
                    known[facts] = report, exact.write(report)
                report, written = known[facts]
                reports.count(report, index, batch)
                batch.outputs[index] = splicer.write_one(heads[index], finding.text, written)

    def _write(
        self, index: int, event: Event, draft: Draft, findings: dict[int, Finding], slim: bool, batch: Batch
    ) -> None:
        added = self._mode.put_readings(draft, findings, slim)
        report = self._reporter.of_sites(draft.sites, findings, slim)
        added += self._mode.put_report(draft, report)
        written = event.write(event.tree)
        if isinstance(written, DeadLetter):
            batch.dead_letters[index] = written
            return
        batch.outputs[index], framing = written
        if added or framing:
            batch.headers[index] = framing + added
        reports.count(report, index, batch)
