"""Links, mail addresses, paths, mentions, hashtags and tags: all that is left as typed for what it is.

A disguise that is only dressed as one is still read: `#1d10t`, `@sshole`, `1d10t.com`.
"""

import torch
from torch import Tensor

from normalizer.lexicon import address_kinds, words
from normalizer.lexicon.lexicon import Lexicon, cost_of, first_language_words, has_trait
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import (
    at,
    between,
    find,
    following,
    has,
    holds_anywhere,
    is_one_of,
    marked,
    previous,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.tokens import Tokens
from normalizer.triage.glue import glue_marks
from normalizer.triage.shapes import Shapes


def tokens_of(batch: Batch) -> Tokens:
    return Tokens(batch, glue_marks(batch))


def is_in_address(batch: Batch, positions: Tensor, lexicon: Lexicon) -> Tensor:
    """Whether each of the sorted positions is in one."""
    if positions.size(0) == 0:
        return marked(positions, 0)
    tokens = tokens_of(batch)
    holders = torch.searchsorted(tokens.ends, positions, right=True).clamp_max_(tokens.count() - 1)
    # Every address has one of these in its core or right before it.
    signs = between(
        totals_before(is_one_of(batch.codes, "@#./\\:<")), tokens.core_starts - 1, tokens.core_ends
    )
    chosen = find(marked(holders, tokens.count()) * signs)
    if chosen.size(0) > 0:
        chosen = at(chosen, find(is_address(batch, Shapes(batch, tokens, chosen, lexicon), lexicon)))
    return at(marked(chosen, tokens.count()), holders)


def likeness_of(text: Batch) -> TextHashes:
    """Of the text with each character taken for the letter that it resembles."""
    return TextHashes(at(text.alphabet.lower_codes, at(text.alphabet.nearest_letters, text.codes).int()))


def is_address(batch: Batch, shapes: Shapes, lexicon: Lexicon) -> Tensor:
    """By token of `shapes`."""
    text = shapes.text
    # What stands right before a piece says which kinds are worth looking for.
    marks = at(text.codes, shapes.piece_starts - 1)
    may_be_handle = holds_anywhere(is_one_of(marks, "@#"))
    may_be_located = holds_anywhere(marks == ord(".")) or holds_anywhere(is_one_of(text.codes, "/\\"))
    parts = look_up(lexicon.address_parts, shapes.piece_hashes)
    found = _is_tag(batch, shapes, parts)
    if not (may_be_handle or may_be_located):
        return found
    likeness = likeness_of(text)
    if may_be_handle:
        found |= _is_handle(shapes, likeness, lexicon)
    if may_be_located:
        # `/k/i/l/l` is no path, and `k.i.l.l.com` no domain.
        has_long_pieces = shapes.solids >= 2 * torch.minimum(shapes.pieces, shapes.inner_marks + 1)
        found |= _is_path(shapes) & has_long_pieces
        found |= _is_link(shapes, parts, has_long_pieces, likeness, lexicon)
    return found


def _is_tag(batch: Batch, shapes: Shapes, parts: Tensor) -> Tensor:
    """What stands in `<br>` or `</p>`, whose brackets `glue_marks` has cut off."""
    origins = shapes.text.origins
    is_opened = at(batch.codes, at(origins, shapes.starts) - 1) == ord("<")
    is_closed = at(batch.codes, at(origins, shapes.ends)) == ord(">")
    # So is a chat's custom emoji, `<:name:123456789012345678>`.
    is_emoji = (
        (at(shapes.text.codes, shapes.starts) == ord("<")) & (shapes.count_of(":") > 0) & (shapes.digits > 15)
    )
    return is_emoji | is_opened & is_closed & shapes.any_piece(has(parts, address_kinds.TAG))


def _is_handle(shapes: Shapes, likeness: TextHashes, lexicon: Lexicon) -> Tensor:
    text, starts, ends = shapes.text, shapes.core_starts, shapes.core_ends
    signs = at(text.codes, starts - 1)
    is_name = (ends > starts) & ~is_one_of(text.codes_at(starts - 2), "#*@$%&")
    is_name &= (
        shapes.count(is_one_of(text.codes, "_.-@/:)?,") | text.has(chars.APOSTROPHE)) >= shapes.inner_marks
    )
    is_disguised = shapes.count_flag(chars.PLAIN) < shapes.lengths
    names = at(lexicon.traits, first_language_words(lexicon, likeness.of(starts, ends)))
    is_mention = (signs == ord("@")) & names_someone(likeness, starts, ends, names, is_disguised, lexicon)

    # A hashtag is words, so a digit or a look-alike inside one is as odd as anywhere.
    is_plain = text.has(chars.PLAIN)
    is_digit, is_twin = text.has(chars.DIGIT), text.has(chars.TWIN)
    # A number may open one of its words, though: `#Top10tips`, `#Meet1D`.
    opens_word = previous(is_digit) | previous(text.has(chars.LOWER)) & following(text.has(chars.UPPER))
    is_stray = (is_digit & ~opens_word | is_twin) & following(is_plain) | is_twin & previous(is_plain)
    hides_word = is_disguised & has(names, words.ESTABLISHED) | (shapes.count(is_stray) > 0)
    is_hexadecimal = shapes.count_of("0123456789abcdefABCDEF") == shapes.lengths
    hides_word &= ~(is_hexadecimal & (shapes.lengths % 3 == 0))  # a colour
    return is_name & (is_mention | (signs == ord("#")) & ~hides_word)


def names_someone(
    likeness: TextHashes, starts: Tensor, ends: Tensor, traits: Tensor, is_disguised: Tensor, lexicon: Lexicon
) -> Tensor:
    """`@` may be a word's first letter, and a handle is seldom a term in disguise and nothing else."""
    with_sign = first_language_words(lexicon, likeness.of(starts - 1, ends))
    is_word = (at(lexicon.traits, with_sign) & (words.ESTABLISHED | words.NAMELIKE)) == words.ESTABLISHED
    is_word &= (ends - starts > len("lex")) | (cost_of(lexicon, with_sign) < words.EVERYDAY_COST)
    is_word |= has_trait(lexicon, with_sign, words.SENSITIVE)
    return ~is_word & ~(is_disguised & has(traits, words.SENSITIVE))


def _is_link(
    shapes: Shapes, parts: Tensor, has_long_pieces: Tensor, likeness: TextHashes, lexicon: Lexicon
) -> Tensor:
    """With a scheme or a path; a bare domain or a file's name; or a mail address."""
    text, starts, ends = shapes.text, shapes.piece_starts, shapes.piece_ends
    lengths, after = ends - starts, at(text.codes, ends)
    is_word = ~shapes.is_number_piece & (lengths >= 2)
    is_scheme = is_word & (after == ord(":"))
    is_scheme &= (text.codes_at(ends + 1) == ord("/")) & (text.codes_at(ends + 2) == ord("/"))
    is_web = has(parts, address_kinds.WEB_PREFIX) & (after == ord(".")) & text.has_at(ends + 1, chars.SOLID)
    is_ending = is_word & (at(text.codes, starts - 1) == ord(".")) & text.has_at(starts - 2, chars.SOLID)
    is_listed = has(parts, address_kinds.ENDING)
    is_top_level = is_ending & (is_listed | (lengths == 2))
    has_path = is_top_level & (after == ord("/")) & text.has_at(ends + 1, chars.SOLID)
    is_last = ends == at(shapes.core_ends, shapes.piece_tokens)

    # `pla.net` is a word.
    is_name = shapes.any_piece(is_ending & is_listed & is_last) & has_long_pieces
    is_name &= ~has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)
    # With an unlisted ending, a shorter string is more likely a word with `@` for its `a`.
    is_long = at(shapes.solids >= len("someoneatmail"), shapes.piece_tokens)
    is_mail = (shapes.count_of("@") == 1) & shapes.any_piece(is_last & (is_top_level | is_ending & is_long))

    # A bare name that is all a term in disguise is no address: `1d10t.com`, `http://1d10t`.
    schemes, endings = find(is_scheme), find(is_ending & is_last)
    name_starts = shapes.core_starts.scatter(
        0, at(shapes.piece_tokens, schemes), at(ends, schemes) + len("://")
    )
    name_ends = shapes.core_ends.scatter(0, at(shapes.piece_tokens, endings), at(starts, endings) - 1)
    name_starts = torch.minimum(name_starts, name_ends)
    names = first_language_words(lexicon, likeness.of(name_starts, name_ends))
    typed = first_language_words(lexicon, shapes.hashes.of(name_starts, name_ends))
    is_dressed = has_trait(lexicon, names, words.SENSITIVE) & (names != typed)
    return (shapes.any_piece(is_scheme | is_web | has_path) | is_name | is_mail) & ~is_dressed


def _is_path(shapes: Shapes) -> Tensor:
    """`/var/log`, `C:\\Users`, and Reddit's `r/name` and `u/name`; but not leetspeak's `/-/` or `\\/`."""
    text, starts = shapes.text, shapes.core_starts
    if not holds_anywhere(is_one_of(text.codes, "/\\")):
        return torch.zeros([starts.size(0)], dtype=torch.bool)
    slashes, backslashes = shapes.count_of("/"), shapes.count_of("\\")
    second = text.codes_at(starts + 1)
    is_rooted = (at(text.codes, starts - 1) == ord("/")) & ~is_one_of(text.codes_at(starts - 2), "-\\/|")
    is_rooted &= (slashes > 0) | (shapes.digits == 0)
    is_rooted |= (second == ord(":")) | (second == ord("/")) & is_one_of(at(text.codes, starts), "ru")
    is_tidy = slashes + backslashes + shapes.count_of(".-_:~") == shapes.inner_marks
    return is_rooted & is_tidy & ((slashes > 0) != (backslashes > 0)) & text.has_at(starts, chars.LETTER)
