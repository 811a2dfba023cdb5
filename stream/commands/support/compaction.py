"""The flag of the commands that must not bring a replaced post back."""

from typing import Annotated

import typer

CompactedOption = Annotated[
    bool | None,
    typer.Option(
        "--compacted/--not-compacted",
        help="Whether a later record of a key replaces the earlier. The default is to ask the brokers.",
    ),
]
