"""`atn fit`: adapt the model to a platform's own honest posts."""

import sys
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import orjson
import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from normalizer.placing import check_output
from stream.commands.support import options
from stream.commands.support.files import is_standard
from stream.commands.support.kafka_options import ConfigOption
from stream.errors import StreamError
from stream.terminal import printable, stderr, stdout

# The fit draws its sample from the first of so many posts.
MOST_READ = 1_000_000


def fit(
    honest: Annotated[
        Path, typer.Option(metavar="FILE", help=f"Posts that hold no disguise. {options.POSTS_HELP}")
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PARAMETERS", help="The file for `atn build --parameters`."),
    ],
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moderators' verdicts: each a `text` and its right `reading`."),
    ] = None,
    format: options.FormatOption = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    config: ConfigOption = None,
) -> None:
    """Adapt the shipped parameters to your own honest posts, so that fewer of them are changed."""
    from stream.commands.support.posts import open_posts

    settings = options.load_without_kafka(
        config, plain, text_fields=text_fields, html_fields=html_fields, markdown_fields=markdown_fields
    )
    source = sys.stdin.buffer if is_standard(honest) else honest
    check_output(output, [source, corrections, config])
    verdicts = [] if corrections is None else _read_corrections(corrections)
    with open_posts(honest, settings, plain, format) as posts:
        texts = list(islice(chain.from_iterable(posts.texts()), MOST_READ))
    status = posts.reader.sum_up()

    import torch

    from normalizer.fitting.adapting import STEPS, adapt
    from normalizer.fitting.corrections import Correction
    from normalizer.tables.parameters import save_parameters

    # One thread gives the same sums on every run.
    torch.set_num_threads(1)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as progress:
        task = progress.add_task("", total=STEPS, completed=-1)
        fitted, before, after, tried, wrong = adapt(
            texts,
            list(map(Correction._make, verdicts)),
            lambda step: progress.update(task, description=step, advance=1),
        )
    save_parameters(fitted, output, [source, corrections])

    stdout.print(f"On {before.posts:,} of your posts that the fit did not see:")
    for label, harm in (("before", before), ("after", after)):
        changed = f"{harm.changed:,} changed ({harm.percent_changed:.2f}%)"
        stdout.print(f"  {label:7}{changed}, {harm.gained_term:,} gain a term")
    if verdicts:
        stdout.print(
            "Of {:,} corrections that the fit did not see, {:,} were wrong before and {:,} after.".format(
                *tried
            )
        )
    for (text, reading), read, lines in wrong:
        rows = [("typed", text), ("read", read), ("meant", reading), *lines]
        stdout.print(
            "\nStill wrong:",
            *(Text(f"  {label:12}{printable(row)}") for label, row in rows),
            sep="\n",
            soft_wrap=True,
        )
    stdout.print(f"Next: atn build --parameters {printable(str(output))} --output model.pt", soft_wrap=True)
    raise typer.Exit(status)


def _read_corrections(path: Path) -> list[tuple[str, str]]:
    from stream.commands.support.posts import open_posts

    settings = options.load_without_kafka(None, False).model_copy(
        update={
            "text_fields": ("text", "reading"),
            "html_fields": (),
            "markdown_fields": (),
            "name_fields": (),
        }
    )
    verdicts = []
    with open_posts(path, settings, False, None) as posts:
        keys = [field.key for field in posts.settings.fields]
        for numbers, events in posts.batches:
            for number, event in zip(numbers, events, strict=True):
                try:
                    text, reading = map(orjson.loads(event).get, keys)
                except (orjson.JSONDecodeError, AttributeError):
                    text = reading = None
                if not (isinstance(text, str) and isinstance(reading, str)):
                    raise StreamError(f"{path}, line {number}: a correction needs a `text` and a `reading`")
                verdicts.append((text, reading))
    if not verdicts:
        raise StreamError(f"{path} holds no correction")
    return verdicts
