"""An operator's coded words: with the alias `unalive = kill`, `unalive` and `un4live` read `kill`.

Left alone: links, mentions and hashtags.
"""

from normalizer.defenses.base import FinalDefense
from normalizer.defenses.final.coded_words import replace_coded_words
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.text.batch import Batch
from normalizer.text.changes import History


class Aliases(FinalDefense):
    def __init__(self, tables: Tables) -> None:
        super().__init__("aliases")
        self.reads_aliases = True

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        if lexicon.aliases.most_words > 0:
            replace_coded_words(batch, lexicon.aliases, self.bit)
