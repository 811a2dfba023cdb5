"""What triage lets go early, and in how many languages it has the rest read."""

from random import Random

import pytest
import torch

from normalizer.text.batch import batch_of
from normalizer.triage.addresses import is_in_address
from normalizer.triage.plain_addresses import is_in_plain_address


def flat(texts):
    codes = torch.tensor([ord(character) for text in texts for character in text], dtype=torch.int32)
    return codes, torch.tensor(list(map(len, texts)))


@pytest.mark.parametrize(
    ("text", "goes_on"),
    [
        ("@xX_n00b_Xx: see you there", False),
        ("see https://example.com/a1B2c3?x=1 and #MondayMood!", False),
        ("@sam_99 you are an 1d10t", True),
        ("you @sshole", True),
        ("you @1d10t", True),
        ("you #1d10t", True),
        ("see http://1d10t.com", True),
        ("see https://example.com/a,1d10t", True),
    ],
)
def test_post_leaves_at_the_first_look_if_only_its_plain_addresses_are_odd(eager_module, text, goes_on):
    assert eager_module.may_change(*flat([text])).tolist() == [goes_on]


def test_every_plain_address_is_an_address(eager_module):
    rng = Random(0)
    parts = [*"@#_./:,!?-=x1 ", "sam", "1d10t", "ss", "Kill", "99", ".com", "é", "t.co/"]
    texts = [
        rng.choice(["@", "#", "http://", "https://t.co/", ""])
        + "".join(rng.choices(parts, k=rng.randint(1, 5)))
        for _ in range(20_000)
    ]
    batch = batch_of(eager_module.alphabet, *flat(texts))
    firsts = batch.boundaries[:-1] + 1
    is_plain = is_in_plain_address(batch, firsts, eager_module.lexicon)
    is_not_one = is_plain & ~is_in_address(batch, firsts, eager_module.lexicon)
    assert int(is_plain.sum()) > 1000
    assert [texts[row] for row in is_not_one.nonzero().view(-1)] == []


def test_long_flood_is_read_in_one_language_and_the_first(eager_module):
    found = []
    with eager_module.triage.register_forward_hook(lambda _, arguments, outcome: found.append(outcome[0])):
        eager_module.changes(*flat(["s*** " * 60, "h0la w1e c0me d4n ç4 " * 15]))
    [findings] = found
    assert findings.languages[:, 1].tolist() == [-1, -1]
    assert (findings.languages == 0).any(1).tolist() == [True, True]
