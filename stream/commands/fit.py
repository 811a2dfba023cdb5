"""`atn fit`: adapt the model to a platform's own honest posts."""

import os
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from stream.commands.support import options
from stream.commands.support.lines import LineReader
from stream.commands.support.posts import read_texts
from stream.errors import StreamError
from stream.terminal import printable, stderr, stdout

# The fit draws its sample from the first of so many posts.
MOST_READ = 1_000_000


def fit(
    honest: Annotated[Path, typer.Option(metavar="FILE", help="Posts that hold no disguise, as JSON Lines.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PARAMETERS", help="The file for `atn build --parameters`."),
    ],
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
) -> None:
    """Adapt the shipped parameters to your own honest posts, so that fewer of them are changed."""
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise StreamError(f"cannot write {output}: name a file in a folder that you may write to")
    reader = LineReader(plain, text_fields or "text")
    texts = list(islice(chain.from_iterable(read_texts(honest, reader)), MOST_READ))
    status = reader.sum_up()

    import torch

    from normalizer.fitting.adapting import STEPS, adapt
    from normalizer.tables.parameters import save_parameters

    # One thread gives the same sums on every run.
    torch.set_num_threads(1)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as progress:
        task = progress.add_task("", total=STEPS, completed=-1)
        fitted, before, after = adapt(texts, lambda step: progress.update(task, description=step, advance=1))
    save_parameters(fitted, output)

    stdout.print(f"On {before.posts:,} of your posts that the fit did not see:")
    for label, harm in (("before", before), ("after", after)):
        changed = f"{harm.changed:,} changed ({harm.percent_changed:.2f}%)"
        stdout.print(f"  {label:7}{changed}, {harm.gained_term:,} gain a term")
    stdout.print(f"Next: atn build --parameters {printable(str(output))} --output model.pt", soft_wrap=True)
    raise typer.Exit(status)
