"""What the model is to read of a source, and what else of it is to be searched."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from normalizer import Edit
from stream.events.limits import LONGEST_TEXT
from stream.events.markup.browser import Browser
from stream.events.markup.pieces import BREAK, Kind, Passage, Piece
from stream.events.outcomes import Skipped

# Markup that has no room for a word.
WORDLESS = re.compile(
    r"(?:</?(?:[abipsu]|br|div|em|h[1-6]|li|ol|span|strong|ul|code|pre)>|[\s!-/:;=-@\[-`{-~]++)*"
)


class View(Passage):
    """Of a text without markup, which needs one only if it is padded past the limit of length."""

    # What could open or close markup once an edit has brought other characters next to it.
    SIGNS = re.compile("(?!)")

    def __init__(self, source: str) -> None:
        self.source = source
        self.browser = Browser(len(source))
        self.skipped: Skipped | None = None
        self._all = self.split()
        self.browser.steps += len(self._all)
        self.reading_steps = self.browser.steps
        super().__init__([BREAK if piece.is_verbatim else piece for piece in self._all])

    def split(self) -> list[Piece]:
        """All that a reader sees."""
        return [Piece(Kind.TEXT, 0, len(self.source), self.source)]

    def render(self, source: str) -> str | None:
        """The HTML that a reader is sent, or None if the source is shown as it is."""
        return None

    def escape(self, text: str, piece: Piece) -> str:
        """For text that is written into the piece."""
        return text

    def escape_sign(self, sign: str, piece: Piece) -> str:
        return self.escape(sign, piece)

    def live_parts(self, shown: str, source: str) -> Counter[str]:
        """What is no element, and yet becomes a link or a mention on a site."""
        return Counter()

    def companions(self, edits: Sequence[Edit]) -> Iterable[Edit]:
        """Further edits of the source that these make necessary."""
        return ()

    def given_up(self, edits: Sequence[Edit]) -> list[Edit]:
        """Edits that turn into text the markup which these edits of the source are free to break."""
        return []

    def elsewhere(self) -> list[Passage]:
        """What is searched besides `text`: that with its code in place, and the markup between its pieces."""
        seen = [piece for piece in self._all if piece.kind in (Kind.TEXT, Kind.SYMBOL)]
        passages = []
        if any(piece.is_verbatim for piece in seen):
            passages.append(Passage([piece for piece in self._all if piece.kind is not Kind.EMPTY]))
        markup: list[Piece] = []
        position = 0
        for start, end in [*sorted(piece[1:3] for piece in seen), (len(self.source), 0)]:
            if position < start and not WORDLESS.fullmatch(self.source, position, start):
                markup += (Piece(Kind.TEXT, position, start, self.source[position:start]), BREAK)
            position = end
        return [*passages, Passage(markup)] if markup else passages


class Unread(View):
    """Of a text that stays as typed. It is still searched, or if it is too long for that, its two ends."""

    def __init__(self, source: str, skipped: Skipped) -> None:
        super().__init__(source)
        self.skipped = skipped

    def split(self) -> list[Piece]:
        return []

    def elsewhere(self) -> list[Passage]:
        whole = Piece(Kind.TEXT, 0, len(self.source), self.source)
        if whole.end <= LONGEST_TEXT:
            return [Passage([whole])]
        # A word that is cut in two could end in a term.
        head = self.source.rfind(" ", 0, LONGEST_TEXT // 2) + 1 or LONGEST_TEXT // 2
        tail = self.source.find(" ", -LONGEST_TEXT // 2) + 1 or whole.end - LONGEST_TEXT // 2
        return [Passage([whole.part(0, head), BREAK, whole.part(tail, whole.end)])]
