"""Takes back any repair that breaks a promise, whichever defense made it.

1. A host is never turned into another host. Other addresses and encoded data are not touched at all.
2. A term that stood there plainly is still a whole word, or has become a longer term.
3. No text in another script is swallowed.
"""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.model.tensors.hashing import look_up
from normalizer.model.tensors.ranges import (
    at,
    between,
    covered,
    expand,
    find,
    following,
    has,
    holds_anywhere,
    is_one_of,
    marked,
    near,
    previous,
    spread,
    sum_by,
    sum_over,
    totals_before,
)
from normalizer.model.text import chars, token_kinds
from normalizer.model.text.batch import Batch
from normalizer.model.text.recognizer import Recognizer
from normalizer.model.text.tokens import letter_runs
from normalizer.model.triage.shields import kinds_around

# These only write what a reader is shown anyway. The first two change the order of the text.
REORDERING = ["direction", "upside_down"]
SHOWING = [*REORDERING, "invisible", "tag_characters"]


def is_other_script(text: Batch) -> Tensor:
    """By position: a letter of another script that resembles none of ours."""
    return (text.flags & (chars.FOREIGN | chars.LOOK_ALIKE)) == chars.FOREIGN


class LoggedRepairs:
    """Changes that touch are one repair. `old` and `new` hold the same posts, before and after."""

    def __init__(self, old: Batch, new: Batch, rows: Tensor) -> None:
        self.old, self.new = old, new
        starts, ends, self.defenses, _ = rows.unbind(1)
        ends = ends.cummax(0)[0]
        opens = starts > previous(ends, -1)
        self.owners = opens.cumsum(0) - 1  # by row
        edges = torch.stack([at(starts, find(opens)), at(ends, find(following(opens, 1)))])
        self.starts, self.ends = torch.searchsorted(old.origins, edges).unbind(0)
        self.new_starts, self.new_ends = torch.searchsorted(new.origins, edges).unbind(0)

    def made_by(self, defenses: int) -> Tensor:
        return sum_by(self.owners, has(self.defenses, defenses), self.starts.size(0)) > 0

    def had(self, condition: Tensor) -> Tensor:
        return sum_over(condition, self.starts, self.ends) > 0

    def has(self, condition: Tensor) -> Tensor:
        return sum_over(condition, self.new_starts, self.new_ends) > 0


class Guard(nn.Module):
    # A term this short, with a mark and then more letters beside it, may be a part of a word: `nig?ht`.
    LONGEST_FRAGMENT: Final[int] = 3

    recognizer: Recognizer

    def __init__(self, recognizer: Recognizer) -> None:
        super().__init__()
        self.recognizer = recognizer
        self.reordering, self.guarded = mask_of(REORDERING), ~mask_of(SHOWING) & (1 << 30) - 1
        # A font's letters are the plain ones in a host too, and `links` exists to mend addresses.
        self.kept_from_addresses = self.guarded & ~mask_of(["fonts", "markup", "codes", "links"])
        # An operator has said what aliases stand for, and the other two leave every letter in its place.
        self.kept_from_terms = self.guarded & ~mask_of(["aliases", "mixed_case", "stacked_marks"])
        # These respell a word, so the longer term that they make does not hold the shorter one.
        self.guessing = mask_of(["typos", "sound_alikes"])

    def forward(
        self, batch: Batch, before: Batch, first_entry: int, first_boundaries: Tensor, lexicon: Lexicon
    ) -> None:
        """Checks the batch's log from `first_entry` on. `before` is the batch as it was at that point."""
        if len(batch.log) == first_entry:
            return
        rows = torch.cat(batch.log[first_entry:])
        if not holds_anywhere(rows[:, 2] & self.guarded):
            return
        starts, order = rows[:, 0].sort()
        rows = at(rows, order)
        posts = torch.unique_consecutive(torch.searchsorted(first_boundaries, starts) - 1)
        old, _ = self._posts_of(before, posts, first_boundaries)
        new, positions = self._posts_of(batch, posts, first_boundaries)
        repairs = LoggedRepairs(old, new, rows)
        is_broken = (
            self._changes_address(repairs, lexicon)
            | self._hides_term(repairs, lexicon)
            | self._swallows_script(repairs) & repairs.made_by(self.kept_from_terms)
        )
        if holds_anywhere(is_broken):
            is_broken &= repairs.made_by(self.guarded) & ~repairs.made_by(self.reordering)
            self._take_back(batch, repairs, find(is_broken), positions)
            while len(batch.log) > first_entry:
                batch.log.pop()
            batch.log.append(at(rows, find(~at(is_broken, repairs.owners))))

    def _posts_of(self, batch: Batch, posts: Tensor, first_boundaries: Tensor) -> tuple[Batch, Tensor]:
        """These posts of the call, and the position in `batch` of each of their characters."""
        places = torch.zeros_like(first_boundaries).scatter_(0, batch.posts, torch.arange(batch.post_count()))
        text = batch.posts_excerpt(at(places, posts))
        positions = text.origins
        text.origins = at(batch.origins, positions).long()
        return text, positions

    def _changes_address(self, repairs: LoggedRepairs, lexicon: Lexicon) -> Tensor:
        old = repairs.old
        starts, ends, kinds = kinds_around(self.recognizer, old, self._signs_near(repairs), lexicon)
        rows = find((kinds == token_kinds.POSSIBLE_HOST) | (kinds > token_kinds.NOTATION))
        if rows.size(0) == 0:
            return marked(rows, repairs.starts.size(0))
        starts, ends, is_sure = at(starts, rows), at(ends, rows), at(kinds, rows) > token_kinds.NOTATION
        # What may be a host is still one if it has kept a dot.
        dots = totals_before(repairs.new.codes == ord("."))
        edges = torch.searchsorted(repairs.new.origins, at(old.origins, torch.cat([starts, ends]))).view(
            2, -1
        )
        rows = find(is_sure | (between(dots, edges[0], edges[1]) > 0))
        is_address = marked(covered(at(starts, rows), at(ends, rows)), old.size())
        return repairs.had(is_address) & repairs.made_by(self.kept_from_addresses)

    def _signs_near(self, repairs: LoggedRepairs) -> Tensor:
        """Those in the tokens in which a repair starts."""
        old = repairs.old
        signs = find(at(self.recognizer.roles, old.codes) == token_kinds.SIGN)
        tokens = old.has(chars.SPACE).cumsum(0)
        is_repaired = marked(at(tokens, repairs.starts), int(tokens[-1]) + 1)
        goes_on = ~old.has_at(signs + 1, chars.SPACE | chars.MARK)
        return at(signs, find(at(is_repaired, at(tokens, signs)) & goes_on))

    def _hides_term(self, repairs: LoggedRepairs, lexicon: Lexicon) -> Tensor:
        old, new, count = repairs.old, repairs.new, repairs.starts.size(0)
        starts, ends = letter_runs(old)
        old_hashes = old.folded_hashes().of(starts, ends)
        kinds = look_up(lexicon.terms, old_hashes)
        # By word: the first repair that touches it, and the first one past it.
        firsts, lasts = (
            torch.searchsorted(repairs.ends, starts),
            torch.searchsorted(repairs.starts, ends, right=True),
        )
        rows = find((kinds == words.GUARDED_TERM) & (firsts < lasts))
        if rows.size(0) == 0:
            return marked(rows, count)
        starts, ends, firsts, lasts = at(starts, rows), at(ends, rows), at(firsts, rows), at(lasts, rows)

        # The words that have come of the term, and of the repairs that touch it.
        new_starts, new_ends = letter_runs(new)
        hashes = new.folded_hashes().of(new_starts, new_ends)
        lows = torch.minimum(
            torch.searchsorted(new.origins, at(old.origins, starts)), at(repairs.new_starts, firsts)
        )
        highs = torch.searchsorted(new.origins, at(old.origins, ends))
        lows, highs = torch.searchsorted(new_ends, lows, right=True), torch.searchsorted(new_starts, highs)
        owners, heirs = spread(lows, (highs - lows).clamp_min_(0))
        hashes = at(hashes, heirs)
        is_part = has_trait(lexicon, first_language_words(lexicon, hashes), words.ESTABLISHED)
        is_part &= ~at(self._stands_apart(old, starts, ends), owners)
        has_grown = at(new_ends - new_starts, heirs) > at(ends - starts, owners)
        has_grown &= ~at(repairs.made_by(self.guessing), at(firsts, owners))
        keeps_it = (hashes == at(old_hashes, at(rows, owners))) | has_grown & (
            is_part | (look_up(lexicon.terms, hashes) > 0)
        )
        rows = find(sum_by(owners, keeps_it, starts.size(0)) == 0)
        return marked(covered(at(firsts, rows), at(lasts, rows)), count) & repairs.made_by(
            self.kept_from_terms
        )

    def _stands_apart(self, text: Batch, starts: Tensor, ends: Tensor) -> Tensor:
        """Whether a reader sees each run of letters as a word. Beside a sign, it may be a part of one."""
        opens = text.has_at(starts - 1, chars.SPACE | chars.OPENER | chars.CLOSER | chars.EMOJI)
        closes = text.has_at(ends, chars.SPACE | chars.CLOSER | chars.EMOJI) & ~text.has_at(
            ends, chars.APOSTROPHE
        )
        # A look-alike may be one more letter, but not among other letters of its script.
        is_text = is_other_script(text)
        is_text |= text.has(chars.FOREIGN) & (previous(is_text) | following(is_text))
        opens |= at(is_text, starts - 1)
        closes |= at(is_text, ends)
        # Markup and a game's colour codes.
        opens |= is_one_of(at(text.codes, starts - 1), "&|") & ~text.has_at(
            text.stepped(starts, -2), chars.SOLID
        )
        closes |= is_one_of(at(text.codes, ends), "<[") | (at(text.codes, ends) == ord("|")) & (
            near(text.codes, ends + 1) == ord("|")
        )
        # People part no words with a form feed or a lone carriage return.
        is_mark = ~text.has(chars.SPACE) | is_one_of(text.codes, "\v\f\r")
        is_glued = at(is_mark, ends) & text.has_at(text.stepped(ends, 1), chars.LOWER)
        is_glued |= at(is_mark, starts - 1) & text.has_at(text.stepped(starts, -2), chars.LETTER)
        return opens & closes & ~(is_glued & (ends - starts <= self.LONGEST_FRAGMENT))

    def _swallows_script(self, repairs: LoggedRepairs) -> Tensor:
        is_text = is_other_script(repairs.old)
        if not holds_anywhere(is_text):
            return marked(repairs.starts[:0], repairs.starts.size(0))
        # One such letter may be a disguise, but not in a post that has words of them.
        has_words = repairs.old.count_by_post(find(is_text & previous(is_text))) > 0
        is_text &= near(has_words, repairs.old.has(chars.BOUNDARY).cumsum(0) - 1)
        return repairs.had(is_text) & ~repairs.has(repairs.new.has(chars.FOREIGN))

    def _take_back(self, batch: Batch, repairs: LoggedRepairs, broken: Tensor, positions: Tensor) -> None:
        starts, order = at(positions, at(repairs.new_starts, broken)).sort(stable=True)
        broken = at(broken, order)
        ends = starts + at(repairs.new_ends - repairs.new_starts, broken)
        lengths = at(repairs.ends - repairs.starts, broken)
        sources = expand(at(repairs.starts, broken), lengths)
        batch.splice(
            starts, ends, at(repairs.old.codes, sources), at(repairs.old.origins, sources).int(), lengths
        )
