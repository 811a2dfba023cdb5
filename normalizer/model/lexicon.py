"""What the model knows about words. Every cost is a negative log probability, in tenths of a nat."""

from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.model import hash_constants
from normalizer.model.hashing import HashTable
from normalizer.model.pairs import first_keys, second_keys, stored_costs
from normalizer.model.tensors import at, has, members


class Trie(NamedTuple):
    """Node 0 is dead and node 1 the root. A node's children are neighbours, in the order of their letters."""

    # By node.
    first_children: Tensor
    rank_rows: Tensor  # where the node's row of `ranks` starts; nodes with the same letters share one
    words: Tensor  # the word that ends here, or UNKNOWN
    best_costs: Tensor  # of the cheapest word at or below
    leads_to_term: Tensor
    # By row start plus letter: which child has that letter, counted from 0, or far less if none has.
    ranks: Tensor
    # What a wildcard may lead to: every node's children, then again only those that lead to a term.
    guesses: Tensor
    first_guesses: Tensor  # by node, once for each half


class Lexicon(NamedTuple):
    table: HashTable  # from the hash of a folded spelling to its word
    # By word.
    costs: Tensor
    traits: Tensor
    languages: Tensor  # a bit for each other language in which the word is at home
    tail_costs: Tensor  # what more it costs as the start of an unknown word
    backoff_costs: Tensor  # what more the next word costs when the pair is unknown
    # Only the words below `spelling_starts.size(0) - 1` can be written, and are in the trie.
    spelling_starts: Tensor
    spellings: Tensor
    trie: Trie
    pairs: Tensor
    letter_pair_costs: Tensor  # [letter, next letter] within unknown words; 0 is the word's edge


def cost_of(lexicon: Lexicon, word_ids: Tensor) -> Tensor:
    return at(lexicon.costs, word_ids).long()


def has_trait(lexicon: Lexicon, word_ids: Tensor, traits: int) -> Tensor:
    return has(at(lexicon.traits, word_ids), traits)


def pair_costs(lexicon: Lexicon, word_ids: Tensor, firsts: Tensor, seconds: Tensor) -> Tensor:
    """What more each second word costs after its first. `firsts` and `seconds` index `word_ids`."""
    keys = at(first_keys(word_ids), firsts).add_(at(second_keys(word_ids), seconds))
    backoff = at(lexicon.backoff_costs, word_ids).int() + hash_constants.PAIR_OFFSET
    return torch.minimum(stored_costs(lexicon.pairs, keys), at(backoff, firsts)) - hash_constants.PAIR_OFFSET


def guess(trie: Trie, nodes: Tensor, is_terms_only: Tensor) -> tuple[Tensor, Tensor]:
    """The children of the nodes by any letter, after the row that each came from."""
    lists = nodes.long().add_(is_terms_only, alpha=trie.first_children.size(0))
    rows, places = members(trie.first_guesses, lists)
    return rows, at(trie.guesses, places)


def step(trie: Trie, nodes: Tensor, letters: Tensor) -> Tensor:
    """The child of each node by each letter, or 0."""
    ranks = at(trie.ranks, at(trie.rank_rows, nodes).add_(letters))
    return at(trie.first_children, nodes).add_(ranks).relu_()
