"""Treats the lines of a file as events, and tells the user about those that are not as they should be."""

from collections.abc import Callable, Iterable, Sequence

import orjson

from normalizer.textfiles import Line
from stream.events import Batch, EventSettings, Skipped, parse_text_fields, survey
from stream.tables.columns import listed
from stream.terminal import complain, counted

# Enough events to show which fields a file has.
EVENTS_SURVEYED = 100
NOT_UTF8 = "not UTF-8; if the file has another encoding, such as Windows-1252, save it as UTF-8"


class LineReader:
    """Reports on standard error as it goes; `sum_up` ends the report."""

    def __init__(
        self,
        plain: bool,
        text_fields: str | Iterable[str],
        place: str = "line",
        leave_out: Callable[[str, str], None] | None = None,
    ) -> None:
        """`place` is what the numbers count. `leave_out` hears of each bad line instead of the user."""
        self.place = place
        self._leave_out = leave_out or self._complain_and_count
        self.fields = parse_text_fields("text" if plain else text_fields)
        self.paths = [field.path for field in self.fields]
        self.good_lines = 0
        self._plain = plain
        self._without_text = 0
        self._left_out = 0
        self._failed = 0
        self._advice = ""
        self._first_events: list[bytes] = []

    @property
    def found_text(self) -> bool:
        return self.good_lines > self._without_text

    @property
    def has_succeeded(self) -> bool:
        """Whether the model has read any post."""
        return self.good_lines > self._without_text + self._failed

    def events(self, lines: list[Line]) -> tuple[list[int], list[bytes]]:
        """Line numbers and values. A blank line is an empty post in plain text, and nothing in JSON Lines."""
        lines = [line for line in lines if line[1].isascii() or self._is_utf8(*line)]
        if self._plain:
            lines = [(number, _as_event(line)) for number, line in lines]
        else:
            lines = [(number, line) for number, line in lines if line and not line.isspace()]
        self._first_events = self._first_events or [value for _, value in lines[:EVENTS_SURVEYED]]
        return [number for number, _ in lines], [value for _, value in lines]

    def report(self, numbers: Sequence[int], batch: Batch) -> None:
        self.good_lines += len(numbers) - len(batch.dead_letters)
        for index, letter in batch.dead_letters.items():
            self._leave_out(f"{self.place} {numbers[index]}", letter.message)
            self._advice = self._advice or _advice(batch.outputs[index] or b"")
        for index, skipped in batch.skipped.items():
            if skipped is Skipped.NO_TEXT:
                self._without_text += 1
            elif skipped is Skipped.TOO_LONG:
                complain(f"{self.place} {numbers[index]}: too long for word repair; see --max-length")
            else:
                errors = ", ".join(batch.model_errors)
                complain(f"{self.place} {numbers[index]}: kept as typed, because the model failed ({errors})")
                self._failed += 1

    def sum_up(self) -> int:
        """Returns the exit status."""
        if self._without_text:
            seen = [] if self.found_text else self._fields_seen()
            complain(
                f"no text in the field {', '.join(self.paths)} for {self._without_text:,} of "
                f"{counted(self.good_lines, 'event')}; --text-fields says where to look"
                + (f", and the fields with text are {listed(seen)}" if seen else "")
            )
        if self._left_out:
            complain(f"{counted(self._left_out, 'line')} left out{self._advice}")
        return 1 if self._left_out or self._failed or (self._without_text and not self.found_text) else 0

    def _fields_seen(self) -> list[str]:
        strings = survey(EventSettings.model_construct(), self._first_events).strings
        return [path for path, _ in strings.most_common()]

    def _complain_and_count(self, label: str, reason: str) -> None:
        complain(f"{label}: {reason}")
        self._left_out += 1

    def _is_utf8(self, number: int, line: bytes) -> bool:
        try:
            line.decode()
        except UnicodeDecodeError:
            self._leave_out(f"line {number}", NOT_UTF8)
            return False
        return True


def _advice(bad_line: bytes) -> str:
    """What to do if the line shows that the file is no JSON Lines at all."""
    start = bad_line.strip()
    if start == b"[" or start.startswith(b"[{"):
        return "; to turn a JSON array into JSON Lines, use jq -c '.[]'"
    if start == b"{":
        return "; to put each JSON object on one line, use jq -c ."
    return (
        ""
        if start.startswith(b"{")
        else "; for a table use --input-format, and for lines of text use --plain"
    )


def _as_event(line: bytes) -> bytes:
    return b'{"text":%b}' % orjson.dumps(line.decode())
