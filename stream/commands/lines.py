"""Treats the lines of a file as events, and tells the user about those that are not as they should be."""

import orjson

from normalizer.textfiles import Line
from stream.commands.terminal import complain, counted
from stream.events import Batch, Reason, Skipped, Transformer, parse_text_fields


class LineReader:
    """Reports on standard error as it goes; `sum_up` ends the report."""

    def __init__(self, plain: bool, text_fields: str) -> None:
        self.text_fields = [field.path for field in parse_text_fields("text" if plain else text_fields)]
        self._plain = plain
        self._events = 0
        self._without_text = 0
        self._left_out = 0
        self._failed = 0
        self._suggest_plain = False
        self._warned_of_encoding = False

    def transform(self, lines: list[Line], transformer: Transformer) -> list[Line]:
        """The output event of each good line, under that line's number."""
        self._check_encoding(lines)
        if self._plain:
            lines = [
                (number, orjson.dumps({"text": line.decode(errors="replace")})) for number, line in lines
            ]
        else:
            lines = [line for line in lines if line[1] and not line[1].isspace()]
        batch = transformer([value for _, value in lines])
        self._report(lines, batch)
        return [
            (lines[index][0], output)
            for index, output in enumerate(batch.outputs)
            if output and index not in batch.dead_letters
        ]

    def sum_up(self) -> int:
        """Returns the exit status."""
        if self._without_text:
            complain(
                f"no text in {', '.join(self.text_fields)} for {self._without_text:,} of "
                f"{counted(self._events, 'event')}; --text-fields says where to look"
            )
        if self._left_out:
            advice = "; each line must be one whole JSON object, or use --plain for lines of text"
            complain(f"{counted(self._left_out, 'line')} left out{advice if self._suggest_plain else ''}")
        return 1 if self._left_out or self._failed else 0

    def _report(self, lines: list[Line], batch: Batch) -> None:
        self._events += len(lines) - len(batch.dead_letters)
        for index, letter in batch.dead_letters.items():
            number, line = lines[index]
            complain(f"line {number}: {letter.message}")
            self._left_out += 1
            self._suggest_plain |= letter.reason is Reason.NOT_AN_OBJECT or not line.startswith(b"{")
        for index, skipped in batch.skipped.items():
            if skipped is Skipped.NO_TEXT:
                self._without_text += 1
            elif skipped is Skipped.TOO_LONG:
                complain(f"line {lines[index][0]}: too long for word repair; see --max-length")
            else:
                complain(
                    f"line {lines[index][0]}: the model failed ({', '.join(batch.model_errors)}); kept as it is"
                )
                self._failed += 1

    def _check_encoding(self, lines: list[Line]) -> None:
        """One such line is a damaged post, but many are a file in another encoding: warn once."""
        if self._warned_of_encoding:
            return
        for number, line in lines:
            try:
                line.decode()
            except UnicodeDecodeError:
                complain(
                    f"line {number}: not valid UTF-8, so U+FFFD replaces some bytes, here and in any later line; "
                    "if the file has another encoding, such as Windows-1252, save it as UTF-8"
                )
                self._warned_of_encoding = True
                return
