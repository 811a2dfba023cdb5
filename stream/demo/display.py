"""Shows output events beside the posts that they came from."""

from typing import Any

from rich.text import Text

from stream.events import Reading
from stream.highlight import highlight
from stream.terminal import printable, stdout


def step(label: str, detail: str) -> None:
    stdout.print(Text.assemble((f"{label:<8}", "bold"), detail), soft_wrap=True)


def show_readings(readings: list[Reading]) -> None:
    changed = [reading for reading in readings if reading.edits]
    stdout.print("\nDisguised posts, as sent and as read back from the output topic\n", style="bold")
    pairs = [highlight(reading.original, reading.edits) for reading in changed]
    width = max((read.cell_len for _, read in pairs), default=0)
    for reading, (typed, read) in zip(changed, pairs, strict=True):
        defenses = ", ".join({name: None for edit in reading.edits for name in edit.defenses})
        read.pad_right(width - read.cell_len)
        _line(("   in  ", "dim"), typed)
        _line(("  out  ", "dim"), read, (f"   {defenses}", "cyan"))
        stdout.print()

    stdout.print("Posts that came back byte for byte\n", style="bold")
    for reading in readings:
        if reading.normalized == reading.original:
            _line(("    =  ", "dim"), highlight(reading.original, ())[0])
    stdout.print()


def show_suspicions(events: list[dict[str, Any]]) -> None:
    for event in events:
        for match in event["normalization"].get("matches", ()):
            if match["how"] == "suspected":
                found = printable("   suspected: {term} ({category}, {confidence:.2f})".format(**match))
                stdout.print("Left as typed, and reported as a match\n", style="bold")
                _line(("    ?  ", "dim"), highlight(event["text"], ())[0], (found, "cyan"))
                stdout.print()


def _line(*parts: Text | tuple[str, str]) -> None:
    stdout.print(Text.assemble(*parts), soft_wrap=True)
