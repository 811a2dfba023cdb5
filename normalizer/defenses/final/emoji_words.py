"""Emoji that stand for words: `I will 🔪 you` reads `I will stab you`. Off by default.

Honest posts use the same emoji, so this changes them too. A row of one emoji becomes one word.
"""

from normalizer.defenses.base import FinalDefense
from normalizer.defenses.final.coded_words import replace_coded_words
from normalizer.lexicon.lexicon import CodedWords, Lexicon
from normalizer.model.tables import Tables
from normalizer.text.batch import Batch
from normalizer.text.changes import History


class EmojiWords(FinalDefense):
    meanings: CodedWords

    def __init__(self, tables: Tables) -> None:
        super().__init__("emoji_words", reads_every_post=True)
        self.meanings = tables.characters.emoji_meanings

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        replace_coded_words(batch, self.meanings, self.bit)
