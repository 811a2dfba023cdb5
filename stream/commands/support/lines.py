"""Treats the lines of a file as events, and tells the user about those that are not as they should be."""

from collections.abc import Iterable, Sequence

import orjson

from normalizer.textfiles import Line
from stream.events import Batch, Skipped, parse_text_fields
from stream.terminal import complain, counted


class LineReader:
    """Reports on standard error as it goes; `sum_up` ends the report."""

    def __init__(self, plain: bool, text_fields: str | Iterable[str], place: str = "line") -> None:
        """`place` is what the numbers count."""
        self._place = place
        self.fields = parse_text_fields("text" if plain else text_fields)
        self.paths = [field.path for field in self.fields]
        self.good_lines = 0
        self._plain = plain
        self._without_text = 0
        self._left_out = 0
        self._failed = 0
        self._advice = ""
        self._warned_of_encoding = False

    def events(self, lines: list[Line]) -> tuple[list[int], list[bytes]]:
        """Line numbers and values. A blank line is an empty post in plain text, and nothing in JSON Lines."""
        self._check_encoding(lines)
        if self._plain:
            lines = [(number, _as_event(line)) for number, line in lines]
        else:
            lines = [(number, line) for number, line in lines if line and not line.isspace()]
        return [number for number, _ in lines], [value for _, value in lines]

    def report(self, numbers: Sequence[int], batch: Batch) -> None:
        self.good_lines += len(numbers) - len(batch.dead_letters)
        for index, letter in batch.dead_letters.items():
            complain(f"{self._place} {numbers[index]}: {letter.message}")
            self._left_out += 1
            self._advice = self._advice or _advice(batch.outputs[index] or b"")
        for index, skipped in batch.skipped.items():
            if skipped is Skipped.NO_TEXT:
                self._without_text += 1
            elif skipped is Skipped.TOO_LONG:
                complain(f"{self._place} {numbers[index]}: too long for word repair; see --max-length")
            else:
                errors = ", ".join(batch.model_errors)
                complain(
                    f"{self._place} {numbers[index]}: kept as typed, because the model failed ({errors})"
                )
                self._failed += 1

    def sum_up(self) -> int:
        """Returns the exit status."""
        if self._without_text:
            complain(
                f"no text in the field {', '.join(self.paths)} for {self._without_text:,} of "
                f"{counted(self.good_lines, 'event')}; --text-fields says where to look"
            )
        if self._left_out:
            complain(f"{counted(self._left_out, 'line')} left out{self._advice}")
        return 1 if self._left_out or self._failed else 0

    def _check_encoding(self, lines: list[Line]) -> None:
        """One such line is a damaged post, but many are a file in another encoding: warn once."""
        if self._warned_of_encoding:
            return
        for number, line in lines:
            try:
                line.decode()
            except UnicodeDecodeError:
                complain(
                    f"line {number}: not valid UTF-8, so U+FFFD replaces some bytes, here and in later "
                    "lines; if the file has another encoding, such as Windows-1252, save it as UTF-8"
                )
                self._warned_of_encoding = True
                return


def _advice(bad_line: bytes) -> str:
    """What to do if the line shows that the file is no JSON Lines at all."""
    start = bad_line.strip()
    if start == b"[" or start.startswith(b"[{"):
        return "; to turn a JSON array into JSON Lines, use jq -c '.[]'"
    if start == b"{":
        return "; to put each JSON object on one line, use jq -c ."
    return "" if start.startswith(b"{") else "; for lines of text instead of JSON, use --plain"


def _as_event(line: bytes) -> bytes:
    return b'{"text":%b}' % orjson.dumps(line.decode(errors="replace"))
