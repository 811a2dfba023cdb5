"""The tests of `atn check`. Each says what it found, or raises an error that names the fix."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, Literal, NamedTuple

from confluent_kafka.admin import AdminClient

from normalizer import ModelError, NormalizerError
from stream.commands.support.options import load_model
from stream.errors import BrokerError, SettingsError, StreamError
from stream.events.surveys import survey
from stream.history.sampling import newest_records
from stream.kafka.admin import connect
from stream.kafka.client import Client
from stream.kafka.lag import LagReader
from stream.kafka.ownership import require_own_group
from stream.kafka.rights import Rights, group_rights, topic_rights
from stream.settings import Settings, load_settings, misspelled_variables
from stream.terminal import counted

TRIAL_POST = "you are an 1d10t"
# Enough to meet a field that few events have.
SAMPLED_RECORDS = 100
# Keys come from the posts, so there may be any number of them, of any length.
LISTED_STRINGS = 30
LONGEST_PATH = 100


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL", "skip"]
    subject: str
    detail: str


def run_checks(**flags: Any) -> Iterator[Finding]:
    try:
        settings = load_settings(**flags)
    except SettingsError as error:
        yield Finding("FAIL", "settings", str(error))
        return
    yield Finding("ok", "settings", f"the text is read from {', '.join(_paths(settings))}")
    for name, likely in misspelled_variables().items():
        yield Finding("warn", "settings", f"{name} is not a setting; is it meant to be {likely}?")
    if settings.security_protocol == "SASL_PLAINTEXT":
        yield Finding("warn", "settings", "SASL_PLAINTEXT encrypts neither login nor posts; use SASL_SSL")
    if settings.value_format == "schema-registry":
        yield _attempt("registry", partial(_registry, settings))
    yield from _cluster(settings)
    yield _attempt("model", partial(_model, settings))


def _cluster(settings: Settings) -> Iterator[Finding]:
    try:
        admin = connect(settings, settings.input_topics[0])
        brokers = admin.metadata(settings.input_topics[0]).brokers
    except StreamError as error:
        yield Finding("FAIL", "connection", str(error))
        yield Finding("skip", "topics", "topics and rights need a connection")
        return
    security = " with ".join(filter(None, [settings.security_protocol, settings.sasl_mechanism]))
    yield Finding("ok", "connection", f"{counted(len(brokers), 'broker')} at {settings.brokers}, {security}")

    sources = [_attempt("input", partial(_topic, admin, topic, "Read")) for topic in settings.input_topics]
    yield from sources
    yield _attempt("output", partial(_topic, admin, settings.output_topic, "Write"))
    yield _attempt("dead letters", partial(_topic, admin, settings.dead_letter_topic, "Write"))
    if all(source.verdict == "ok" for source in sources):
        yield _attempt("group", partial(_group, admin, settings))
    else:
        yield Finding("skip", "group", "its offsets need the input topic")
    if settings.keep_partition:
        yield _attempt("partitions", partial(_partitions, admin, settings))
    if settings.exactly_once:
        yield _attempt("transactions", partial(_transactions, settings))
    for topic, source in zip(settings.input_topics, sources, strict=True):
        if source.verdict == "ok":
            try:
                yield from _texts(settings, topic)
            except StreamError as error:
                yield Finding("FAIL", "texts", str(error))


def _paths(settings: Settings) -> list[str]:
    """A field that is named only as HTML or Markdown is a text field too."""
    return [field.path for field in settings.fields]


def _registry(settings: Settings) -> str:
    settings.check_registry()
    return f"{settings.schema_registry_url} answers"


def _texts(settings: Settings, topic: str) -> Iterator[Finding]:
    """Names fields, and never shows what they hold."""
    sample = list(newest_records(settings, topic, settings.group_id, SAMPLED_RECORDS))
    seen = survey(settings, [value for value, _ in sample], [headers for _, headers in sample])
    if seen.dead_letters:
        [(reason, _)] = Counter(letter.reason for letter in seen.dead_letters).most_common(1)
        example = next(letter.message for letter in seen.dead_letters if letter.reason == reason)
        share = f"{len(seen.dead_letters)} of the newest {counted(len(sample), 'record')} of {topic}"
        advice = "" if seen.events else "; check ATN_VALUE_FORMAT"
        detail = f"{share} would be dead letters, most for {reason}: {example}{advice}"
        yield Finding("warn" if seen.events else "FAIL", "texts", detail)
    events = f"the newest {counted(seen.events, 'event')} of {topic}"
    if seen.found:
        counts = ", ".join(f"{path} in {seen.found[path]}" for path in _paths(settings))
        yield Finding("ok", "texts", f"of {events}: {counts}")
    elif seen.events:
        listed = ", ".join(path[:LONGEST_PATH] for path, _ in seen.strings.most_common(LISTED_STRINGS))
        advice = f"set ATN_TEXT_FIELDS to some of {listed}" if listed else "they hold no string at all"
        yield Finding("FAIL", "texts", f"no text at {', '.join(_paths(settings))} in {events}; {advice}")
    elif not seen.dead_letters:
        yield Finding("skip", "texts", f"{topic} has no event to look at")


def _attempt(subject: str, test: Callable[[], str]) -> Finding:
    try:
        return Finding("ok", subject, test())
    except (StreamError, NormalizerError) as error:
        return Finding("FAIL", subject, str(error))


def _topic(admin: Client[AdminClient], topic: str, needed: str) -> str:
    partitions = admin.partitions(topic)
    right = _require(needed, topic_rights(admin, topic), f"the topic {topic!r}")
    return f"{topic}, {counted(len(partitions), 'partition')}, {right}"


def _group(admin: Client[AdminClient], settings: Settings) -> str:
    """Reading lag reaches the group's coordinator and every leader, at their advertised addresses."""
    require_own_group(settings)
    group, behind = settings.group_id, 0
    for topic in settings.input_topics:
        with closing(LagReader(settings, topic, group)) as reader:
            behind += reader.read().total
    right = _require("Read", group_rights(admin, group, settings.input_topics[0]), f"the group {group!r}")
    return f"{group}, {counted(behind, 'record')} behind, {right}"


def _partitions(admin: Client[AdminClient], settings: Settings) -> str:
    settings.require_room_to_keep_partitions({each: len(admin.partitions(each)) for each in settings.topics})
    return "an output can keep the partition of its post"


def _transactions(settings: Settings) -> str:
    from stream.worker.transport.transactions import require_transactions

    require_transactions(settings)
    return "allowed; readers need isolation.level=read_committed"


def _require(needed: str, rights: Rights, resource: str) -> str:
    if rights is None:
        return "rights not reported by this broker"
    if needed not in rights:
        raise BrokerError(f"not authorized to {needed.lower()} {resource}: grant this user {needed} on it")
    return f"may {needed.lower()}"


def _model(settings: Settings) -> str:
    if settings.model is not None and not settings.model.is_file():
        raise ModelError(f"ATN_MODEL names no file: {settings.model}; `atn build --output FILE` makes one")
    normalizer = load_model(settings)
    try:
        (result,) = normalizer([TRIAL_POST])
    except RuntimeError as error:
        raise ModelError("the model loads but fails on a post; make a new one with `atn build`") from error
    return f"{normalizer.model_id} reads {TRIAL_POST!r} as {result.text!r}"
