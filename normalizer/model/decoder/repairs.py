"""Groups the changed words of a path into repairs."""

from normalizer.model.decoder.readings import select_candidates
from normalizer.model.decoder.search import Path
from normalizer.model.decoder.spans import Spans
from normalizer.model.tensors.ranges import at, find, following, previous


class Repairs:
    """The changed words that share a token are one repair, which is made whole or not at all."""

    def __init__(self, spans: Spans, path: Path) -> None:
        # By changed word: its row in the path, itself, and its repair.
        self.rows = find(path.chosen.defenses)
        self.words = select_candidates(path.chosen, self.rows)
        firsts, lasts = (
            at(spans.token_indexes, self.words.starts),
            at(spans.token_indexes, self.words.ends - 1),
        )
        opens = firsts > previous(lasts, -1)
        self.owners = opens.cumsum(0) - 1
        # By repair: its range of changed words, of tokens and of characters.
        self.first_words, self.end_words = find(opens), find(following(opens, 1)) + 1
        self.first_tokens, self.end_tokens = at(firsts, self.first_words), at(lasts, self.end_words - 1) + 1
        self.starts, self.ends = (
            at(self.words.starts, self.first_words),
            at(self.words.ends, self.end_words - 1),
        )
        self.passages = at(spans.passages, self.starts)
        # The repairs of one passage are judged together, whichever of its languages made them.
        self.companies = at(spans.first_copies, self.passages)

    def count(self) -> int:
        return self.starts.size(0)
