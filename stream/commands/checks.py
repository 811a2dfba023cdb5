"""The tests of `atn check`. Each says what it found, or raises an error that names the fix."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any, Literal, NamedTuple

from confluent_kafka.admin import AdminClient

from normalizer import ModelError, NormalizerError
from stream.errors import BrokerError, SettingsError, StreamError
from stream.hosting.loading import load_normalizer
from stream.kafka.admin import connect
from stream.kafka.client import Client
from stream.kafka.lag import LagReader
from stream.kafka.rights import Rights, group_rights, topic_rights
from stream.settings import Settings, load_settings, misspelled_variables
from stream.terminal import counted

TRIAL_POST = "you are an 1d10t"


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
    yield Finding("ok", "settings", f"the text is read from {', '.join(settings.text_fields)}")
    for name, likely in misspelled_variables().items():
        yield Finding("warn", "settings", f"{name} is not a setting; is it meant to be {likely}?")
    if settings.security_protocol == "SASL_PLAINTEXT":
        yield Finding("warn", "settings", "SASL_PLAINTEXT encrypts neither login nor posts; use SASL_SSL")
    yield from _cluster(settings)
    yield _attempt("model", partial(_model, settings))


def _cluster(settings: Settings) -> Iterator[Finding]:
    try:
        admin = connect(settings, settings.input_topic)
        brokers = admin.metadata(settings.input_topic).brokers
    except StreamError as error:
        yield Finding("FAIL", "connection", str(error))
        yield Finding("skip", "topics", "topics and rights need a connection")
        return
    security = " with ".join(filter(None, [settings.security_protocol, settings.sasl_mechanism]))
    yield Finding("ok", "connection", f"{counted(len(brokers), 'broker')} at {settings.brokers}, {security}")

    source = _attempt("input", partial(_topic, admin, settings.input_topic, "Read"))
    yield source
    yield _attempt("output", partial(_topic, admin, settings.output_topic, "Write"))
    yield _attempt("dead letters", partial(_topic, admin, settings.dead_letter_topic, "Write"))
    if source.verdict == "ok":
        yield _attempt("group", partial(_group, admin, settings))
    else:
        yield Finding("skip", "group", "its offsets need the input topic")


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
    group, topic = settings.group_id, settings.input_topic
    with closing(LagReader(settings, topic, group)) as reader:
        lag = reader.read()
    right = _require("Read", group_rights(admin, group, topic), f"the group {group!r}")
    return f"{group}, {counted(lag.total, 'record')} behind, {right}"


def _require(needed: str, rights: Rights, resource: str) -> str:
    if rights is None:
        return "rights not reported by this broker"
    if needed not in rights:
        raise BrokerError(f"not authorized to {needed.lower()} {resource}: grant this user {needed} on it")
    return f"may {needed.lower()}"


def _model(settings: Settings) -> str:
    if settings.model is not None and not settings.model.is_file():
        raise ModelError(f"ATN_MODEL names no file: {settings.model}; `atn build --output FILE` makes one")
    normalizer = load_normalizer(
        settings.model, settings.profile, settings.disable, settings.enable, settings.max_length
    )
    try:
        (result,) = normalizer([TRIAL_POST])
    except RuntimeError as error:
        raise ModelError("the model loads but fails on a post; make a new one with `atn build`") from error
    return f"{normalizer.model_id} reads {TRIAL_POST!r} as {result.text!r}"
