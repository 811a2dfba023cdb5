"""Made-up relatives of real languages.

The model can tell the languages that wordfreq has by their words. Thousands more differ from one of those
by a few regular shifts in spelling and by words of their own, and they must not be corrected toward it.
"""

import re
from random import Random

from anyascii import anyascii

from normalizer.fitting.sentences import common_words, rare_word
from normalizer.languages import known_codes, language

# Letters that some orthography uses.
LATIN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýāăąćĉčđēėęěĝğġħīįıĵķļľłńņňŋōőřśŝşšţūŭůűųŵŷźżžșțəɛɔɓɗƙẹọṣịụ"
CYRILLIC = "ўіїєґјљњћђџѓќѕәғқңөұүһҳҷӣӯҗҙҫҡӑӗӳэыёъ"
CYRILLIC_PARENTS = ["ru", "ru", "uk", "uk", "bg", "mk"]
LATIN_PARENTS = [*(code for code in known_codes() if language(code).is_latin), "en", "ca", "sk", "fil"]
OTHER_PARENTS = ["ar", "ar", "fa", "ur", "hi", "hi"]
# Sounds that take each other's place.
KIN = [
    "a e o aa", "e i ie ea ee ei", "o u ou oa oo ue", "i y j ii", "u w ou", "c k q ch", "s z sh x ss",
    "v b w f", "t d th tt", "g h gh j x", "l ll r", "n m nh ny nn", "p b f",
    "а о я ә", "е э я і є ө", "и ы і й", "в ў у б", "т ц ћ д", "к қ г х", "у ю ү ұ", "ч ћ ц ш",
    "н њ ң", "й ј",
]  # fmt: skip


def _shifts(code: str, rng: Random) -> dict[str, str]:
    is_cyrillic = code in CYRILLIC_PARENTS
    groups = [group.split() for group in KIN if group.isascii() != is_cyrillic]
    shifts = {}
    for _ in range(rng.randint(2, 7)):
        group = rng.choice(groups)
        shifts[rng.choice(group[:2])] = rng.choice(group[1:])
    plain = "абвгдежзиклнопстухч" if is_cyrillic else "abcdeghijklnorstuwyz"
    for own in rng.sample(CYRILLIC if is_cyrillic else LATIN, rng.choice([0, 1, 2, 3, 5]) + is_cyrillic):
        if alike := [letter for letter in plain if anyascii(letter)[0] == anyascii(own)[:1]]:
            shifts[rng.choice(alike)] = own
    return shifts


def _own_word(code: str, rng: Random) -> str:
    """The head of one word and the tail of another."""
    head, tail = common_words(code, 1, rng)[0], rare_word(code, rng)
    return head[: rng.randint(1, 5)] + tail[-rng.randint(1, 6) :]


def relative_sentence(rng: Random) -> str:
    [parents] = rng.choices([LATIN_PARENTS, CYRILLIC_PARENTS, OTHER_PARENTS], [7, 2, 1])
    code = rng.choice(parents)
    shifts, regularity, distance = _shifts(code, rng), rng.uniform(0.3, 0.8), rng.uniform(0.3, 0.85)

    def shifted(sound: re.Match[str]) -> str:
        return shifts[sound[0]] if rng.random() < regularity else sound[0]

    words = [
        re.sub("|".join(shifts), shifted, _own_word(code, rng) if rng.random() < distance else word)
        for word in common_words(code, rng.randint(3, 16), rng)
    ]
    text = " ".join(word + "," * (rng.random() < 0.05) for word in words).rstrip(",")
    return (text.capitalize() if rng.random() < 0.7 else text) + rng.choice([".", ".", "!", "?", ""])
