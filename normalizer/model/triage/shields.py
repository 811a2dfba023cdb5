"""What the word defenses pass over: addresses, notation, encoded data, and text in a script of its own.

Each ends the tokens beside it as a space would: `你是个1d10t吗` and `1d10t,https://…` hold `1d10t`.
"""

import torch
from torch import Tensor

from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, first_language_words
from normalizer.model.tensors.ranges import (
    at,
    consecutive,
    find,
    has,
    in_group_with,
    last_true,
    owners,
    sum_by,
    sum_over,
)
from normalizer.model.text import chars, token_kinds
from normalizer.model.text.batch import Batch
from normalizer.model.text.recognizer import Recognizer, recognized


def shields(recognizer: Recognizer, batch: Batch, lexicon: Lexicon) -> tuple[Tensor, Tensor]:
    """Their starts and ends, in no order. They may overlap."""
    marked = find(at(recognizer.roles, batch.codes))
    if marked.size(0) == 0:
        return marked, marked
    is_sign = at(recognizer.roles, at(batch.codes, marked)) == token_kinds.SIGN
    signs = at(marked, find(is_sign & ~has(at(batch.flags, marked + 1), chars.SPACE)))
    starts, ends, kinds = kinds_around(recognizer, batch, signs, lexicon)
    rows = find(kinds > token_kinds.POSSIBLE_HOST)
    text_starts, text_ends = own_text(batch, at(marked, find(~is_sign)))
    return torch.cat([at(starts, rows), text_starts]), torch.cat([at(ends, rows), text_ends])


def kinds_around(
    recognizer: Recognizer, batch: Batch, signs: Tensor, lexicon: Lexicon
) -> tuple[Tensor, Tensor, Tensor]:
    """As `recognized`, but a handle that is only a word in disguise is of no kind: `@sshole`, `#1d10t`."""
    starts, ends, kinds = recognized(recognizer, batch, signs)
    handles = find(kinds == token_kinds.HANDLE)
    if handles.size(0) == 0:
        return starts, ends, kinds
    text = batch.excerpt(at(starts, handles), at(ends, handles))
    firsts, likeness = text.boundaries[:-1] + 1, text.likeness_hashes()
    lasts = torch.maximum(at(last_true(text.has(chars.SOLID)), text.boundaries[1:]), firsts) + 1
    with_sign = first_language_words(lexicon, likeness.of(firsts, lasts))
    traits = at(lexicon.traits, with_sign)
    is_word = (traits & (words.ESTABLISHED | words.NAMELIKE)) == words.ESTABLISHED
    # A short name with an `a` before it is too often some rare word.
    is_word &= (lasts - firsts > 4) | (at(lexicon.costs, with_sign) < words.EVERYDAY_COST)
    names = at(lexicon.traits, first_language_words(lexicon, likeness.of(firsts + 1, lasts)))
    is_disguised = sum_over(text.has(chars.PLAIN), firsts, lasts) < lasts - firsts - 1
    is_dressed = is_word | has(traits | names * is_disguised, words.SENSITIVE)
    return starts, ends, kinds.index_fill_(0, at(handles, find(is_dressed)), 0)


def own_text(batch: Batch, letters: Tensor) -> tuple[Tensor, Tensor]:
    """The runs of these letters that are no part of a disguised word."""
    if letters.size(0) == 0:
        return letters, letters
    starts, ends = consecutive(letters)
    in_runs, count = owners(ends - starts), starts.size(0)
    is_shapeless = sum_by(in_runs, ~batch.has_at(letters, chars.LOOK_ALIKE), count) > 0
    before, after, firsts = at(batch.flags, starts - 1), at(batch.flags, ends), at(batch.codes, starts)
    # Look-alikes are picked from any script, but the letters of a word lie close together in Unicode.
    is_word = (firsts - at(batch.codes, starts + 1)).abs_() < torch.where(
        batch.has_at(starts, chars.EAST_ASIAN), 0x8000, 0x80
    )
    is_word &= ends - starts > 1
    is_apart = ~has(before | after, chars.SOLID | chars.APOSTROPHE)
    # A longer word of nothing but look-alikes may come from a generator of fonts: `ㄥㄖ丂乇尺`.
    is_text = is_shapeless & (is_word | is_apart) | is_word & is_apart & (ends - starts < 3)
    # A letter at a word's edge is like the rest of its post: more such text, or one more look-alike.
    posts = batch.posts_at(starts)
    is_alone = at(batch.count_by_post(batch.find(chars.LOOK_ALIKE)), posts) < 2
    is_inside = has(before, chars.SOLID) & has(after, chars.SOLID) & has(before | after, chars.LATIN)
    is_text |= ~is_inside & (in_group_with(posts, is_text, batch.post_count()) | is_shapeless & is_alone)

    # A language of the model reads its own script, unless a Latin word stands in the same token.
    is_spelled = sum_by(in_runs, at(batch.alphabet.letters, at(batch.codes, letters)) > 0, count) > 0
    if bool(is_spelled.any()):
        spaces = batch.find(chars.SPACE)
        closers = torch.searchsorted(spaces, starts)
        latin = sum_over(batch.has(chars.PLAIN), at(spaces, closers - 1), at(spaces, closers))
        is_text &= ~is_spelled | (latin > 1)
    rows = find(is_text)
    return at(starts, rows), at(ends, rows)
