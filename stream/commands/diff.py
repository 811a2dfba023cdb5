"""`atn diff`: what a new model or new lists would change, before they are rolled out."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import orjson
import typer
from rich.text import Text

from stream.commands.support import options
from stream.commands.support.kafka_options import (
    BrokersOption,
    ConfigOption,
    InputTopicOption,
    MinConfidenceOption,
)
from stream.events import Batch, Reading, TextField, read_output
from stream.highlight import highlight
from stream.terminal import counted, stderr, stdout, without_controls

if TYPE_CHECKING:
    from normalizer import Normalizer
    from stream.settings import HostSettings

# About one screen.
DEFAULT_SHOWN = 10

NEWLY_CHANGED = "changed only by the new model"
NO_LONGER_CHANGED = "changed only by the old model"
CHANGED_OTHERWISE = "changed by both, in different ways"


class Difference(NamedTuple):
    line: int
    old: Reading
    new: Reading

    @property
    def kind(self) -> str:
        if self.old.normalized == self.old.original:
            return NEWLY_CHANGED
        return NO_LONGER_CHANGED if self.new.normalized == self.new.original else CHANGED_OTHERWISE


def diff(
    old: Annotated[
        Path,
        typer.Argument(
            help="The model or the folder of lists in use. `atn build` prints the default model's path."
        ),
    ],
    new: Annotated[Path, typer.Argument(help="The model or the folder of lists to try.")],
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]",
            help=f"{options.POSTS_HELP} - is standard input. The default is the input topic.",
        ),
    ] = None,
    sample: options.SampleOption = options.DEFAULT_SAMPLE,
    show: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many differences to show.")
    ] = DEFAULT_SHOWN,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every difference as a line of JSON.")
    ] = False,
    format: options.FormatOption = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    name_fields: options.NameFieldsOption = None,
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    model: options.ModelOption = None,
    lists: options.ListsOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = None,
    min_confidence: MinConfidenceOption = None,
    config: ConfigOption = None,
) -> None:
    """Show the posts that two models, or two folders of lists, read differently.

    A folder is applied to --model, and a model gets --lists.
    From a topic, it joins no group and commits nothing.
    """
    from stream.commands.support.posts import open_posts
    from stream.commands.support.topic_posts import open_topics

    flags: dict[str, Any] = {
        "text_fields": text_fields,
        "html_fields": html_fields,
        "markdown_fields": markdown_fields,
        "name_fields": name_fields,
        "model": model,
        "lists": lists,
        "profile": profile,
        "disable": disable,
        "enable": enable,
        "max_length": max_length,
        "min_confidence": min_confidence,
    }
    settings = options.load_without_kafka(config, plain, **flags)
    show_progress = not (as_json and sys.stdout.isatty())
    if file is None:
        opened = open_topics(config, sample, show_progress, brokers=brokers, input_topic=input_topic, **flags)
    else:
        opened = open_posts(file, settings, plain, format, show_progress)
    kinds: Counter[str] = Counter()
    held_back: list[Difference] = []
    with opened as posts:
        reader = posts.reader
        models = [_load(settings, path) for path in (old, new)]
        before, after = map(
            posts.settings.model_copy(update={"include_edits": not as_json}).transformer, models
        )
        for numbers, values in posts.batches:
            old_batch, new_batch = before(values), after(values)
            reader.report(numbers, new_batch)
            for difference in _differences(numbers, old_batch, new_batch, reader.fields):
                kinds[difference.kind] += 1
                if as_json:
                    _print_json(difference)
                elif len(held_back) < show:
                    # Printed once the progress bar is gone.
                    held_back.append(difference)

    for difference in held_back:
        _print_lines(difference, reader.place, name_the_field=reader.paths != [difference.old.path])
    summary = stderr if as_json else stdout
    summary.print(
        f"{models[0].model_id} -> {models[1].model_id}: "
        f"{counted(kinds.total(), 'difference')} in {counted(reader.good_lines, 'post')}"
    )
    for kind, count in kinds.most_common():
        summary.print(f"  {count:,} {kind}")
    if not as_json and kinds.total() > show:
        summary.print("To see more of them, use --show or --json.")
    raise typer.Exit(reader.sum_up())


def _load(settings: "HostSettings", path: Path) -> "Normalizer":
    return options.load_model(settings.model_copy(update={"lists" if path.is_dir() else "model": path}))


def _differences(
    numbers: Sequence[int], old: Batch, new: Batch, fields: Sequence[TextField]
) -> Iterator[Difference]:
    for index in sorted({*old.changed, *new.changed}):
        old_readings, new_readings = (
            read_output(batch.outputs[index] or b"", fields) for batch in (old, new)
        )
        for old_reading, new_reading in zip(old_readings, new_readings, strict=True):
            if old_reading.normalized != new_reading.normalized:
                yield Difference(numbers[index], old_reading, new_reading)


def _print_json(difference: Difference) -> None:
    line, old, new = difference
    entry = {
        "line": line,
        "field": old.path,
        "text": old.original,
        "old": old.normalized,
        "new": new.normalized,
    }
    sys.stdout.buffer.write(without_controls(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)))


def _print_lines(difference: Difference, place: str, name_the_field: bool) -> None:
    line, old, new = difference
    stdout.print(f"{place} {line}, {old.path}" if name_the_field else f"{place} {line}", style="bold")
    typed, new_text = highlight(new.original, new.edits)
    _, old_text = highlight(old.original, old.edits)
    for label, text in (("  typed  ", typed), ("  old    ", old_text), ("  new    ", new_text)):
        stdout.print(Text.assemble((label, "dim"), text), soft_wrap=True)
    stdout.print()
