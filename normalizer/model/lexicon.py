"""What the model knows about words. Every cost is a negative log probability, in tenths of a nat."""

from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.model import hash_constants, words
from normalizer.model.hashing import HashTable, look_up
from normalizer.model.honest import HonestModel
from normalizer.model.pairs import first_keys, second_keys, stored_costs
from normalizer.model.tensors import at, has, members, near


class Trie(NamedTuple):
    """Node 0 is dead; then comes each language's root. A node's children are neighbours, in letter order."""

    # By node.
    first_children: Tensor
    rank_rows: Tensor  # where the node's row of `ranks` starts; nodes with the same letters share one
    words: Tensor  # the word that ends here, or UNKNOWN
    best_costs: Tensor  # of the cheapest word at or below
    leads_to_term: Tensor
    # By row start plus letter: which child has that letter, counted from 1, or 0 if none has.
    ranks: Tensor
    # What a wildcard may lead to: every node's children, then again only those that lead to a term.
    term_nodes: Tensor
    first_guesses: Tensor  # by node, once for each half; the second half counts on into `term_nodes`


class Scripts(NamedTuple):
    """How each language is written."""

    # By `language * chars.OWN_CODES + code point`.
    letters: Tensor  # 0 unless the language spells with it
    flags: Tensor
    # By `language * letter count + letter`.
    capitals: Tensor
    finals: Tensor  # the code point at a word's end
    kindred: Tensor  # the language's likeliest letter for one of a to z
    first_variants: Tensor
    # What a disguised letter may stand for in the language: `e` for `é`, or for the Cyrillic one.
    variants: Tensor
    is_accented_variant: Tensor
    word_lengths: Tensor  # by language: the mean in tenths, which tells how freely it builds words
    possessives: Tensor  # by language: the code point that follows an apostrophe in one, or -1


class CommonWords(NamedTuple):
    """The common words of many languages, of which the model repairs the first few. Row 0 is no word."""

    table: HashTable
    least_costs: Tensor  # by row: in the language where it is commonest
    extra_costs: Tensor  # [row, language]: what more it costs there


class Lexicon(NamedTuple):
    table: HashTable  # from `keys_of` a folded spelling to its word
    # By word.
    costs: Tensor
    traits: Tensor
    tail_costs: Tensor  # what more it costs as the start of an unknown word
    backoff_costs: Tensor  # what more the next word costs when the pair is unknown
    # Only the words below `spelling_starts.size(0) - 1` can be written, and are in the trie.
    spelling_starts: Tensor
    spellings: Tensor
    trie: Trie
    pairs: Tensor
    letter_pair_costs: Tensor  # [language, letter, next letter] within unknown words; 0 is the word's edge
    # By slot: the cost of the cheapest established word that falls into it. It fits the processor's cache.
    least_costs: Tensor
    rare_words: Tensor  # a filter of the keys of words that are too rare for the table
    scripts: Scripts
    common: CommonWords
    honest: HonestModel
    address_parts: HashTable


def keys_of(hashes: Tensor, languages: Tensor) -> Tensor:
    """In a model's first language, a word's key is its hash."""
    return hashes.add(languages, alpha=hash_constants.LANGUAGE_SALT)


def words_in(lexicon: Lexicon, hashes: Tensor, languages: Tensor) -> Tensor:
    return look_up(lexicon.table, keys_of(hashes, languages))


def cost_of(lexicon: Lexicon, word_ids: Tensor) -> Tensor:
    return at(lexicon.costs, word_ids).long()


def has_trait(lexicon: Lexicon, word_ids: Tensor, traits: int) -> Tensor:
    return has(at(lexicon.traits, word_ids), traits)


def unfavoured_cost(lexicon: Lexicon, word_ids: Tensor) -> Tensor:
    """For a reading that rests on spelling alone: a term is as likely as any word of its frequency."""
    return cost_of(lexicon, word_ids).add_(
        has_trait(lexicon, word_ids, words.SENSITIVE), alpha=words.TERM_BONUS
    )


def pair_costs(lexicon: Lexicon, word_ids: Tensor, firsts: Tensor, seconds: Tensor) -> Tensor:
    """What more each second word costs after its first. `firsts` and `seconds` index `word_ids`."""
    keys = at(first_keys(word_ids), firsts).add_(at(second_keys(word_ids), seconds))
    backoff = at(lexicon.backoff_costs, word_ids).int() + hash_constants.PAIR_OFFSET
    return torch.minimum(stored_costs(lexicon.pairs, keys), at(backoff, firsts)) - hash_constants.PAIR_OFFSET


def guess(trie: Trie, nodes: Tensor, is_terms_only: Tensor) -> tuple[Tensor, Tensor]:
    """The children of the nodes by any letter, after the row that each came from."""
    lists = nodes.long().add_(is_terms_only, alpha=trie.first_children.size(0))
    rows, places = members(trie.first_guesses, lists)
    count = trie.words.size(0)
    return rows, torch.where(places < count, places, near(trie.term_nodes, places - count)).int()


def step(trie: Trie, nodes: Tensor, letters: Tensor) -> Tensor:
    """The child of each node by each letter, or 0."""
    ranks = at(trie.ranks, at(trie.rank_rows, nodes).add_(letters))
    return at(trie.first_children, nodes).add_(ranks).sub_(1).mul_(ranks.clamp_max_(1))
