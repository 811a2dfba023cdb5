"""Posts that wake the defenses."""

from random import Random

from benchmarks import traffic
from tests.support.cases import cases

# Random Unicode seldom wakes a defense, so most posts are made of what does.
TRIGGERS = [
    *"aeistlhkAI1|!*@$#.,' \n-_<>&;:/?=оǝʇ𝐚🇺🇸😀🔪尺éİßᵗب\0\ud800",
    *"\N{ZERO WIDTH SPACE}\N{ZERO WIDTH JOINER}\N{VARIATION SELECTOR-16}\N{TAG LATIN SMALL LETTER H}",
    *"\N{RIGHT-TO-LEFT OVERRIDE}\N{LEFT-TO-RIGHT OVERRIDE}\N{POP DIRECTIONAL FORMATTING}",
    *"\N{COMBINING ACUTE ACCENT}\N{COMBINING LONG STROKE OVERLAY}",
    *["&#105;", "&eacute;", "<b>", "http://", "kill ", "the ", "idiot", " - ", "'s"],
]


def mixed_posts(count):
    rng = Random(0)
    noise = ["".join(rng.choices(TRIGGERS, k=rng.choice([0, 1, 2, 3, 6, 12, 40]))) for _ in range(count)]
    written = [case["text"] for name in ("examples", "disguised", "honest") for case in cases(name)]
    return noise + written + traffic.texts(count // 4, attacked_share=0.7)
